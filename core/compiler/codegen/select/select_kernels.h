#pragma once

#include <functional>

#include "core/compiler/codegen/kernel_plan.h"
#include "core/compiler/ir/schedule.h"

namespace irscope {

/// A tensor that exists before a segment starts.
struct SegmentInput {
  /// Empty for what is no tensor, such as a sequence. Only a constant's elements are read.
  Tensor tensor;
  /// It follows from weights and sizes alone.
  bool isConstant = false;
};

/// Chooses kernels and layouts for the steps from `firstStep` on. The segment ends before the first
/// step whose sizes show only once it has run, so it may be empty.
KernelPlan selectKernels(const Module& module, const Schedule& schedule, size_t firstStep,
                         const std::function<SegmentInput(Value)>& inputOf);

}  // namespace irscope
