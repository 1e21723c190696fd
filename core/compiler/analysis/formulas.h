#pragma once

#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Whether `nameOfFormula` can evaluate it.
bool isFormulaStep(const Node& node);
/// Of a constant with one element, which may be cast or dequantised. Empty for anything else.
std::optional<double> scalarOf(const Module& module, Value value);

/// What `steps`, which are in order, compute from `input` and scalars: "GELU", "LayerNorm". They
/// are evaluated on a few numbers, so the way that they are written does not matter. Empty if it is
/// nothing that we know.
std::string_view nameOfFormula(const Module& module, std::span<const Node* const> steps,
                               Value input);

}  // namespace irscope
