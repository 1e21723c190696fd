#pragma once

#include <memory>

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"

namespace irscope {

struct PrimitiveContext;

/// Makes oneDNN's kernels, for as many threads as OpenMP is set to. They share one scratchpad,
/// so they run one at a time, and only while this lives.
class Primitives {
 public:
  Primitives();
  ~Primitives();

  /// For a convolution, a matrix product or a pooling.
  Runnable prepare(const KernelPlan& plan, const Kernel& kernel);

  /// Lets go of weights that have been packed. Packing them again would make another copy.
  static void forget(const Tensor& weights);

 private:
  std::unique_ptr<PrimitiveContext> context_;
};

}  // namespace irscope
