#pragma once

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"

namespace irscope {

// These refer to the plan, and share out large nests among OpenMP's threads.
Runnable prepareLoop(const KernelPlan& plan, const Kernel& kernel, const LoopNest& nest);
Runnable prepareCopy(const KernelPlan& plan, const kernel::Copy& copy);
Runnable prepareSum(const Kernel& kernel, const kernel::Sum& sum);

/// Copies elements of `elementBytes` as a simplified iteration with one read says.
void copyElements(const Iteration& iteration, int64_t elementBytes, const std::byte* source,
                  std::byte* target);

}  // namespace irscope
