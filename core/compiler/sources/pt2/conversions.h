#pragma once

#include "core/compiler/sources/conversion/dialect.h"

namespace irscope::pt2 {

/// Attributes of an op: the argument that each operand is of, and one that could not be read.
inline constexpr std::string_view kArguments = "arguments";
inline constexpr std::string_view kUnread = "unread_argument";

const Dialect& dialect();

/// "add" for "aten.add_.Tensor"; outside ATen with its namespace, as in "_operator.add".
std::string conversionNameOf(const Node& node);
/// Whether it writes its result into its first operand.
bool isInPlace(const Node& node);

OpConversions elementwiseConversions();
OpConversions factoryConversions();
OpConversions imageConversions();
OpConversions indexingConversions();
OpConversions layerConversions();
OpConversions movementConversions();
OpConversions reductionConversions();
OpConversions signalConversions();

}  // namespace irscope::pt2
