#pragma once

#include <string>

#include "core/compiler/timeline/timeline.h"

namespace irscope::dumps {

/// Throws an `Error` that names the formats that were tried if the text holds no IR.
TimelinePtr loadText(std::string text, PipelineOptions options, const Progress& progress);

}  // namespace irscope::dumps
