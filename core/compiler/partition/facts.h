#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/compiler/partition/intake.h"

namespace irscope {

/// One number, or one for each axis.
using Numbers = std::vector<double>;
/// Empty where it is not known.
using Fact = std::optional<std::variant<Numbers, std::string>>;

/// The node that a condition is asked of.
struct Subject {
  const Module& module;
  const Node& node;
  const Intake& intake;
  const UseIndex& uses;
};

/// Reads a fact; `operand` is the argument of one that takes it, such as `rank(1)`.
using FactReader = Fact (*)(const Subject&, size_t operand);

/// Null if a condition has no such word. docs/targets.md lists them.
FactReader findFact(std::string_view name);
std::vector<std::string_view> factNames();

Fact number(double value);
/// Empty for `DType::Unknown`.
Fact dtypeFact(DType dtype);

/// `attr.NAME`: an attribute, or its default.
Fact attributeFact(const Subject& subject, const std::string& name);

/// Quantised weights count, though they stay behind their DequantizeLinear.
bool isConstantOperand(const Subject& subject, size_t operand);

}  // namespace irscope
