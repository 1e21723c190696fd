#pragma once

#include "core/session/report.h"
#include "views/common/overlay.h"

namespace irscope {

/// The ways in which an observed placement can colour the graph: by device, and as far as the
/// toolchain tells, by kernel, precision, time and cycles.
std::vector<OverlayPtr> overlaysOf(const Report& report);

}  // namespace irscope
