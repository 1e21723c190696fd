#include "core/compiler/sources/pt2/sizes.h"

#include <numeric>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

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

class GuardParser {
 public:
  GuardParser(std::string_view text, const SizeOfInput& sizeOf) : cursor_(text), sizeOf_(sizeOf) {}

  std::optional<SizeCondition> comparison() {
    const Dim left = sum();
    std::optional<SizeCondition> condition;
    if (cursor_.eat("=="))
      condition = sameSize(left, sum());
    else if (cursor_.eat("<="))
      condition = atMost(left, sum());
    else if (cursor_.eat(">="))
      condition = atLeast(left, sum());
    else if (cursor_.eat("<"))
      condition = atMost(left, sum() - 1);
    else if (cursor_.eat(">"))
      condition = atLeast(left, sum() + 1);
    cursor_.skipWhitespace();
    return cursor_.atEnd() ? condition : std::nullopt;
  }

 private:
  Dim sum() {
    for (Dim total = term();;) {
      if (cursor_.eat("+"))
        total = total + term();
      else if (cursor_.eat("-"))
        total = total - term();
      else
        return total;
    }
  }

  Dim term() {
    for (Dim total = factor();;) {
      if (cursor_.eat("*"))
        total = total * factor();
      else if (cursor_.eat("//"))
        total = floorDiv(total, factor());
      else if (cursor_.eat("%"))
        total = known(applied("Mod", {total, factor()}));
      else
        return total;
    }
  }

  Dim factor() {
    const dumps::Nesting nesting(depth_);
    cursor_.skipWhitespace();
    if (cursor_.eat("-")) return Dim(0) - factor();
    if (cursor_.eatWord("L")) return sizeOfInput();
    if (!cursor_.eat("(")) return known(dumps::parseInteger(cursor_.takeWhile(dumps::isDigit)));
    const Dim inner = sum();
    cursor_.expect(")");
    return inner;
  }

  /// PyTorch names the input at L['past'][0] "past_0".
  Dim sizeOfInput() {
    std::vector<std::string> path;
    while (cursor_.peek() == '[') path.push_back(lowercase(takeKey()));
    cursor_.expect(".size()");
    const int64_t axis = known(dumps::parseInteger(takeKey()));
    return known(sizeOf_(join(path, "_"), axis));
  }

  std::string_view takeKey() {
    cursor_.expect("[");
    cursor_.eat("'");
    const std::string_view key = cursor_.takeWhile(dumps::isWordChar);
    cursor_.eat("'");
    cursor_.expect("]");
    return key;
  }

  template <typename T>
  static T known(std::optional<T> value) {
    if (!value) throw dumps::Unreadable{"it is no size"};
    return *value;
  }

  dumps::Cursor cursor_;
  const SizeOfInput& sizeOf_;
  size_t depth_ = 0;
};

constexpr size_t kLongest = 2000;

}  // namespace

std::optional<SizeCondition> parseGuard(std::string_view text, const SizeOfInput& sizeOf) try {
  return text.size() > kLongest ? std::nullopt : GuardParser(text, sizeOf).comparison();
} catch (const dumps::Unreadable&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Dim> parseSize(std::string_view text) try {
  return text.size() > kLongest ? std::nullopt : parseCall(text);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace irscope::pt2
