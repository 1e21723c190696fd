#pragma once

#include "core/compiler/codegen/kernel_plan.h"

namespace irscope {

/// A kernel in words.
struct KernelLabel {
  /// "dnnl.convolution", "loop", "reorder".
  std::string_view op;
  /// What runs it: "oneDNN", "LLVM".
  std::string_view implementation;
};

KernelLabel labelOf(const Kernel& kernel);

/// Null for the kinds of kernel that take none.
const std::vector<PostOp>* postOpsOf(const Kernel& kernel);
/// "relu", "clip(0, 6)", "add".
std::string toString(const PostOp& postOp);

/// "NHWC", "NCHW"; "row-major" for what is no image.
std::string_view layoutNameOf(const PlannedBuffer& buffer);

}  // namespace irscope
