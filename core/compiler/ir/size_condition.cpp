#include "core/compiler/ir/size_condition.h"

#include <algorithm>
#include <set>

namespace irscope {
namespace {

using Relation = SizeCondition::Kind;

SizeCondition plainly(bool truth) { return {.kind = truth ? Relation::All : Relation::Any}; }

Answer answerOf(Dim left, Relation relation, Dim right) {
  if (relation == Relation::Equal) return equal(left, right);
  return relation == Relation::AtMost ? lessOrEqual(left, right) : lessOrEqual(right, left);
}

SizeCondition connected(Relation kind, std::vector<SizeCondition> parts) {
  SizeCondition whole{.kind = kind};
  const auto add = [&](SizeCondition& part) {
    if (std::ranges::count(whole.parts, part) == 0) whole.parts.push_back(std::move(part));
  };
  for (SizeCondition& part : parts) {
    if (kind == Relation::All ? part.isFalse() : part.isTrue()) return std::move(part);
    if (part.kind == kind)
      std::ranges::for_each(part.parts, add);
    else
      add(part);
  }
  if (whole.parts.size() == 1) return std::move(whole.parts[0]);
  return whole;
}

}  // namespace

SizeCondition compared(Dim left, Relation kind, Dim right, Dim modulus) {
  const Answer answer =
      answerOf(modulus == Dim(0) ? left : left - floorDiv(left, modulus) * modulus, kind, right);
  if (answer != Answer::Unknown) return plainly(answer == Answer::Yes);
  return {kind, left, right, modulus};
}

SizeCondition sameSize(Dim a, Dim b) { return compared(a, Relation::Equal, b); }

SizeCondition atMost(Dim size, Dim limit) { return compared(size, Relation::AtMost, limit); }

SizeCondition atLeast(Dim size, Dim limit) { return compared(size, Relation::AtLeast, limit); }

SizeCondition multipleOf(Dim size, Dim divisor) {
  return divisor == Dim(0) ? plainly(true) : compared(size, Relation::Equal, 0, divisor);
}

SizeCondition allOf(std::vector<SizeCondition> parts) {
  return connected(Relation::All, std::move(parts));
}

SizeCondition anyOf(std::vector<SizeCondition> parts) {
  return connected(Relation::Any, std::move(parts));
}

Dims SizeCondition::dims() const {
  if (isComparison()) return {left, right, modulus};
  Dims all;
  for (const SizeCondition& part : parts) std::ranges::copy(part.dims(), std::back_inserter(all));
  return all;
}

std::vector<std::string> SizeCondition::symbols() const {
  std::set<std::string> names;
  for (const Dim dim : dims()) std::ranges::copy(dim.symbols(), std::inserter(names, names.end()));
  return {names.begin(), names.end()};
}

bool SizeCondition::hasUnknown() const { return std::ranges::any_of(dims(), &Dim::hasUnknown); }

SizeCondition SizeCondition::changed(const std::function<Dim(Dim)>& change) const {
  if (isComparison()) {
    const Dim divisor = change(modulus);
    if (divisor == Dim(0) && modulus != Dim(0)) return compared(0, kind, change(right));
    return compared(change(left), kind, change(right), divisor);
  }
  std::vector<SizeCondition> changedParts;
  changedParts.reserve(parts.size());
  for (const SizeCondition& part : parts) changedParts.push_back(part.changed(change));
  return connected(kind, std::move(changedParts));
}

bool SizeCondition::holdsAt(const SizeOfSymbol& sizeOf) const try {
  const auto holds = [&](const SizeCondition& part) { return part.holdsAt(sizeOf); };
  if (kind == Kind::All) return std::ranges::all_of(parts, holds);
  if (kind == Kind::Any) return std::ranges::any_of(parts, holds);
  int64_t value = valueAt(left, sizeOf);
  if (modulus != Dim(0)) {
    const int64_t divisor = std::max<int64_t>(valueAt(modulus, sizeOf), 1);
    value = (value % divisor + divisor) % divisor;
  }
  const int64_t other = valueAt(right, sizeOf);
  return kind == Kind::Equal    ? value == other
         : kind == Kind::AtMost ? value <= other
                                : value >= other;
} catch (const Error&) {
  return false;
}

std::string SizeCondition::toString(const NameOfSymbol& nameOf) const {
  if (isTrue() || isFalse()) return isTrue() ? "True" : "False";
  if (!isComparison())
    return join(parts, kind == Kind::All ? " and " : " or ", [&](const SizeCondition& part) {
      return part.isComparison() ? part.toString(nameOf) : cat('(', part.toString(nameOf), ')');
    });
  std::string value = asPython(left, nameOf);
  if (modulus != Dim(0))
    value = cat(
        symbolOf(left) || left.isStatic() ? value : cat('(', value, ')'), " % ",
        modulus.isStatic() ? modulus.toString() : cat("max(", asPython(modulus, nameOf), ", 1)"));
  return cat(value,
             kind == Kind::Equal    ? " == "
             : kind == Kind::AtMost ? " <= "
                                    : " >= ",
             asPython(right, nameOf));
}

}  // namespace irscope
