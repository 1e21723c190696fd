#pragma once

#include "core/runtime/diagnosis/bisection.h"

namespace irscope {

/// `bisect` for a request of one trial that `canRunDirectly`. Each probe is a direct run.
Bisection bisectOutside(const ComparisonRequest& request, const Comparison& comparison,
                        const Progress& progress);

}  // namespace irscope
