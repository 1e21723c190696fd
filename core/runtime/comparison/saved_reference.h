#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// Makes the tensors saved at `path` the reference of a request whose run A and `savedFormat` are
/// set. Inputs among them are used too, unless the request has others.
void useSavedTensors(ComparisonRequest& request, const std::string& path,
                     const Progress& progress = Progress::none());

}  // namespace irscope
