#include "core/compiler/sizes/normal_form.h"

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

using Test = SizeCondition::Kind;

/// Puts a lone symbol, or else whatever is no number, on the left.
SizeCondition balanced(Dim difference, Test test) {
  const auto [left, right] = sidesOf(difference);
  const bool turns = left.isStatic() || (symbolOf(right) && !symbolOf(left));
  if (!turns) return compared(left, test, right);
  return compared(right, test == Test::Equal ? test : Test::AtLeast, left);
}

/// h*w == 49*(h/7)*(w/7) says that 7 divides both, since rounding down can only lose. Empty unless
/// `rounded` is `whole` with such factors.
std::optional<SizeCondition> losesNothing(Dim whole, Dim rounded) {
  const Factors factors = factorsOf(rounded);
  Dim unrounded = factors.rest * factors.number;
  Dim divisors = 1;
  std::vector<SizeCondition> multiples;
  std::vector<SizeCondition> ways;
  for (const Dim factor : factors.shared) {
    const auto [size, divisor] = partsOfQuotient(factor).value_or(std::pair(factor, 1));
    if (lessOrEqual(0, size) != Answer::Yes) return std::nullopt;
    unrounded = unrounded * size;
    divisors = divisors * divisor;
    multiples.push_back(multipleOf(size, divisor));
    ways.push_back(sameSize(size, 0));
  }
  if (factors.shared.size() < 2 || factors.rest != Dim(1) || unrounded != whole * divisors)
    return std::nullopt;
  ways.insert(ways.begin(), allOf(std::move(multiples)));
  return anyOf(std::move(ways));
}

SizeCondition normalEquality(Dim a, Dim b) {
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto cap = partsOfCap(one)) {
      if (cap->first == other) return atMost(other, cap->second);
      if (other.isStatic() && other.value() < cap->second) return normalEquality(cap->first, other);
      if (other == Dim(cap->second)) return atLeast(cap->first, other);
    }
    if (const auto sizes = sizesOfBroadcast(one)) {
      const auto [x, y] = *sizes;
      if (other == Dim(1)) return allOf({normalEquality(x, 1), normalEquality(y, 1)});
      if (other == x || other == y)
        return anyOf({normalEquality(x, y), normalEquality(other == x ? y : x, 1)});
    }
  }
  const Factors factors = factorsOf(a - b);
  const auto [left, right] = sidesOf(factors.rest);
  std::vector<SizeCondition> ways{
      losesNothing(left, right)
          .value_or(losesNothing(right, left).value_or(balanced(factors.rest, Test::Equal)))};
  for (const Dim factor : factors.shared) ways.push_back(sameSize(factor, 0));
  // One way to write it, whichever side came first.
  if (SizeCondition& way = ways[0];
      symbolOf(way.left) && symbolOf(way.right) && way.right.toString() < way.left.toString())
    std::swap(way.left, way.right);
  return anyOf(std::move(ways));
}

/// That `small` is at most `large`.
SizeCondition normalOrder(Dim small, Dim large) {
  Factors factors = factorsOf(large);
  const auto isSize = [](Dim dim) { return lessOrEqual(0, dim) == Answer::Yes; };
  if (small != Dim(1) || !isSize(factors.rest) || !std::ranges::all_of(factors.shared, isSize))
    return balanced(small - large, Test::AtMost);
  std::vector<SizeCondition> each{atLeast(factors.rest, 1)};
  for (const Dim factor : factors.shared) each.push_back(atLeast(factor, 1));
  return allOf(std::move(each));
}

SizeCondition normalMultiple(Dim size, Dim divisor) {
  Factors top = factorsOf(size);
  Factors bottom = factorsOf(divisor);
  std::erase_if(bottom.shared, [&](Dim factor) {
    const auto twin = std::ranges::find(top.shared, factor);
    if (twin == top.shared.end() || lessOrEqual(1, factor) != Answer::Yes) return false;
    top.shared.erase(twin);
    return true;
  });
  const int64_t common = std::gcd(top.number, bottom.number);
  const Dim rest = product(bottom.shared) * bottom.rest * (bottom.number / common);
  // What is left of the number has no factor in common with a constant divisor.
  return multipleOf(product(top.shared) * top.rest * (rest.isStatic() ? 1 : top.number / common),
                    rest);
}

SizeCondition normalised(const SizeCondition& condition);

SizeCondition normalChoice(const std::vector<SizeCondition>& given) {
  SizeCondition choice = anyOf(given);
  if (choice.kind != Test::Any) return choice;
  // Beside "n == 0", the other ways may take n to be positive.
  SizeRanges positive;
  for (const SizeCondition& way : choice.parts)
    if (way.isPlain(Test::Equal) && way.right == Dim(0) && symbolOf(way.left))
      positive[*symbolOf(way.left)].least = 1;
  std::vector<SizeCondition> ways;
  for (const SizeCondition& way : choice.parts) {
    const bool isCovered =
        way.isPlain(Test::Equal) &&
        std::ranges::any_of(choice.parts, [&](const SizeCondition& other) {
          return other.isPlain(Test::AtMost) &&
                 lessOrEqual(other.left - way.left + way.right, other.right) == Answer::Yes;
        });
    if (isCovered) continue;
    if (way.kind != Test::All || positive.empty()) {
      ways.push_back(way);
      continue;
    }
    std::vector<SizeCondition> open = way.parts;
    std::erase_if(open, [&](const SizeCondition& part) {
      return part.changed([&](Dim dim) { return dim.within(positive); }).isTrue();
    });
    ways.push_back(allOf(std::move(open)));
  }
  for (const SizeCondition& way : ways)
    if (way.isPlain(Test::AtLeast) && way.right == Dim(1) &&
        positive.contains(symbolOf(way.left).value_or("")))
      return allOf({});
  return anyOf(std::move(ways));
}

SizeCondition normalised(const SizeCondition& condition) {
  if (condition.modulus != Dim(0))
    return condition.kind == Test::Equal && condition.right == Dim(0)
               ? normalMultiple(condition.left, condition.modulus)
               : condition;
  if (condition.kind == Test::Equal) return normalEquality(condition.left, condition.right);
  if (condition.kind == Test::AtMost) return normalOrder(condition.left, condition.right);
  if (condition.kind == Test::AtLeast) return normalOrder(condition.right, condition.left);
  std::vector<SizeCondition> parts;
  parts.reserve(condition.parts.size());
  for (const SizeCondition& part : condition.parts) parts.push_back(normalised(part));
  return condition.kind == Test::All ? allOf(std::move(parts)) : normalChoice(parts);
}

}  // namespace

SizeCondition inNormalForm(const SizeCondition& condition, const SizeRanges& ranges) {
  try {
    return normalised(condition.changed([&](Dim dim) { return dim.within(ranges); }))
        .changed([](Dim dim) { return dim.withPlainSymbols(); });
  } catch (const Error&) {
    return condition;
  }
}

}  // namespace irscope
