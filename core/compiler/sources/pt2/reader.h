#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/sources/conversion/model_bytes.h"

namespace irscope::pt2 {

/// In ATen's own ops. An argument that the graph computes is an operand, whose name is in the
/// attribute "arguments"; a list gives an operand for each element. The other arguments are
/// attributes. Throws an `Error` with the place and the cause.
ModulePtr readProgram(const ModelBytes& file);

}  // namespace irscope::pt2
