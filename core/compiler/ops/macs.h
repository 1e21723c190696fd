#pragma once

#include "core/compiler/ops/op_def.h"

// The rules that a definition can name for its multiply-accumulates.

namespace irscope {

std::optional<Dim> convolutionMacs(const Node& node, const OperandDims& operands,
                                   const Dims& result);
std::optional<Dim> transposedConvolutionMacs(const Node& node, const OperandDims& operands,
                                             const Dims& result);
std::optional<Dim> matrixMacs(const Node& node, const OperandDims& operands, const Dims& result);
/// Of a product that sums over the last axis of its second operand.
std::optional<Dim> denseMacs(const Node& node, const OperandDims& operands, const Dims& result);
std::optional<Dim> recurrentMacs(const Node& node, const OperandDims& operands, const Dims& result);

}  // namespace irscope
