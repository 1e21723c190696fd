#pragma once

#include "app/cli/desktop.h"

namespace irscope::cli {

/// Opens the request's files in a window that needs no display, and saves a picture of it.
PictureSize saveScreenshot(const Request& request, const ScreenshotOptions& options);

}  // namespace irscope::cli
