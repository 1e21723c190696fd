#include "core/compiler/sources/pt2/sizes.h"

#include <numeric>

#include "core/compiler/syntax/scanning.h"

namespace irscope::pt2 {
namespace {

std::optional<Dim> applied(std::string_view function, const Dims& operands) {
  const auto folded = [&](Dim (*combine)(Dim, Dim)) {
    return std::accumulate(operands.begin() + 1, operands.end(), operands.front(), combine);
  };
  if (operands.empty()) return std::nullopt;
  if (function == "Add") return folded([](Dim a, Dim b) { return a + b; });
  if (function == "Mul") return product(operands);
  if (function == "Max") return folded(maxOf);
  if (function == "Min") return folded(minOf);
  if (operands.size() != 2) return std::nullopt;
  const Dim a = operands[0];
  const Dim b = operands[1];
  if (dumps::isAnyOf(function, {"FloorDiv", "CleanDiv"})) return floorDiv(a, b);
  if (dumps::isAnyOf(function, {"Mod", "PythonMod"})) return a - floorDiv(a, b) * b;
  constexpr int64_t kHighestPower = 4;
  if (function == "Pow" && b.isStatic() && b.value() >= 0 && b.value() <= kHighestPower)
    return product(Dims(b.value(), a));
  return std::nullopt;
}

std::optional<Dim> parseCall(std::string_view text) {
  const std::string_view function = dumps::before(text, "(");
  const std::vector<std::string_view> arguments = dumps::splitList(dumps::enclosed(text, '('));
  if (function == text || arguments.empty()) return std::nullopt;
  if (function == "Integer") return dumps::parseInteger(arguments[0]);
  if (function == "Symbol") {
    const std::string_view name = dumps::before(dumps::after(arguments[0], "'"), "'");
    if (name.empty() || dumps::leading(name, dumps::isWordChar) != name) return std::nullopt;
    return Dim::symbol(std::string(name));
  }
  Dims operands;
  for (const std::string_view argument : arguments) {
    const std::optional<Dim> operand = parseCall(argument);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
  }
  return applied(function, operands);
}

}  // namespace

std::optional<Dim> parseSize(std::string_view text) try {
  constexpr size_t kLongest = 2000;
  return text.size() > kLongest ? std::nullopt : parseCall(text);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace irscope::pt2
