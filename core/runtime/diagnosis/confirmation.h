#pragma once

#include "core/runtime/diagnosis/direct_runs.h"

namespace irscope {

/// `compareRuns` for a request that `canRunDirectly`. A saved stage with its tensors exposed is not
/// quite what users run, and a compiler may give a tensor's name to something else. So a direct run
/// has the last word. A model that fails only once it is optimised is a mismatch, not an error.
Comparison compareAndConfirm(const ComparisonRequest& request, const Progress& progress);

}  // namespace irscope
