#pragma once

#include <optional>
#include <span>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Whether the default domain has an op of that name, in any opset.
bool isStandardOp(const std::string& name);

/// Asks ONNX's own inference about a standard op that we have no rule for. What it cannot tell
/// comes back as a bare `?`, an unknown rank, or untyped. An operand that was left out is null.
std::vector<Type> inferWithOnnx(const Module& module, const Node& node,
                                std::span<const Type* const> operands);

}  // namespace irscope
