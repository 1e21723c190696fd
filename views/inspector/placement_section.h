#pragma once

#include "core/session/report.h"
#include "views/inspector/page.h"

namespace irscope {

/// Where an op runs and on whose word, why not on the accelerator, and in which kernels. The report
/// has a placement.
void writePlacement(Page& page, const Place& op, const Report& report, const Progress& progress);

}  // namespace irscope
