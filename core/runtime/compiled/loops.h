#pragma once

#include "core/compiler/codegen/lower_loops.h"
#include "core/runtime/compiled/runnable.h"

namespace irscope {

/// Compiles the nests. When it runs, OpenMP's threads share out the large ones.
Runnable prepareLoops(std::string implementation, std::vector<BoundNest> nests);

/// It refers to the plan.
Runnable prepareGather(const KernelPlan& plan, const Kernel& kernel, const kernel::Gather& gather);

}  // namespace irscope
