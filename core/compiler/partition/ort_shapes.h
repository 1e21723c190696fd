#pragma once

#include "core/compiler/partition/intake.h"

// ONNX Runtime's shape inference follows no computed sizes, so it knows less than ours. `intake` is
// complete for the nodes before the one that is asked about.
namespace irscope {

/// Sets the op's `sight` and `seenDims`.
void inferShapesAsOrt(const Module& module, Intake& intake, const Node& op);

/// The constant that it puts in place of a Reshape's computed shape: 0 for a size that is copied
/// from the operand, and -1 for one other. Empty if it leaves the shape as it is.
Tensor shapeFusedByOrt(const Module& module, const Intake& intake, const UseIndex& uses,
                       const Node& reshape);

}  // namespace irscope
