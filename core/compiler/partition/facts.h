#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// One number, or one for each axis.
using Numbers = std::vector<double>;
/// Empty where it is not known.
using Fact = std::optional<std::variant<Numbers, std::string>>;

/// The node that a condition is asked of.
struct Subject {
  const Module& module;
  const Node& node;
};

/// Reads a fact; `operand` is the argument of one that takes it, such as `rank(1)`.
using FactReader = Fact (*)(const Subject&, size_t operand);

/// Null if a condition has no such word. docs/targets.md lists them.
FactReader findFact(std::string_view name);
std::vector<std::string_view> factNames();

/// `attr.NAME`: an attribute, or its default.
Fact attributeFact(const Subject& subject, const std::string& name);

/// In a dump, a parameter is as good as a constant: the compiler's driver has its data.
bool isConstantOperand(const Subject& subject, size_t operand);

}  // namespace irscope
