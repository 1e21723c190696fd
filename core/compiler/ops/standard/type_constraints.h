#pragma once

#include "core/compiler/ir/node.h"

namespace irscope {

/// Whether ONNX lets an operand of a standard op be a tensor of `dtype`, which is f16 or bf16.
bool operandAccepts(const std::string& kind, size_t operand, DType dtype);

}  // namespace irscope
