#pragma once

#include <functional>
#include <span>

#include "core/compiler/sources/logs/readers/mlir_aliases.h"
#include "core/compiler/sources/logs/readers/mlir_syntax.h"

/// What an op's tokens say of it. Custom syntax has no grammar that we know, so this goes by the
/// habits that dialects share.
namespace irscope::dumps::mlir {

/// Of a builtin type, a torch tensor, or a type that wraps one.
Type parseType(std::string_view text);

/// Of the text after an argument's name: its type, given as ": type", and its attributes.
void describeArgument(Node& argument, std::string_view text, Aliases& aliases);

using TypeOfValue = std::function<Type(std::string_view name)>;

/// Sets the types of a node's results and its attributes. What is no type, value or named attribute
/// is kept as the attribute "syntax".
void describeOp(Node& node, std::span<const Token> tokens, Aliases& aliases,
                const TypeOfValue& typeOf);

}  // namespace irscope::dumps::mlir
