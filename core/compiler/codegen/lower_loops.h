#pragma once

#include "core/compiler/codegen/kernel_plan.h"

namespace irscope {

struct BoundNest {
  LoopNest nest;
  /// One for each access.
  std::vector<BufferId> buffers;
};

/// The loops of a kernel, in order. None where a library or a plain definition does its work.
std::vector<BoundNest> loopNestsOf(const KernelPlan& plan, const Kernel& kernel);

}  // namespace irscope
