#include "core/compiler/ir/dim.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/compiler/ir/dim_expr.h"
#include "core/support/error.h"

namespace irscope {
namespace {

using Kind = Atom::Kind;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Dim ofTerm(const Term& term) { return DimExpr::canonical({term}); }

Dim compound(Kind kind, Dim left, Dim right, std::string text, Interval range) {
  return DimExpr::of({.kind = kind,
                      .text = std::move(text),
                      .left = left,
                      .right = right,
                      .range = range,
                      .depth = 1 + std::max(DimExpr::depthOf(left), DimExpr::depthOf(right)),
                      .hasUnknown = left.hasUnknown() || right.hasUnknown()});
}

Dim opaqueQuotient(Dim a, Dim b) {
  const auto operand = [](Dim dim, const char* looser) {
    const std::string text = dim.toString();
    const Atom* atom = soleAtomOf(dim);
    const bool isCall = atom && atom->kind != Kind::Symbol;
    return isCall || text.find_first_of(looser) == std::string::npos ? text : cat('(', text, ')');
  };
  const Interval top = DimExpr::rangeOf(a);
  const Interval bottom = DimExpr::rangeOf(b);
  Interval range{-kInfinity, kInfinity};
  if (b.isStatic())
    range = {std::floor(top.low / bottom.low), std::floor(top.high / bottom.low)};
  else if (top.low >= 0 && bottom.low >= 0)
    range = {0, top.high};
  return compound(Kind::FloorDiv, a, b,
                  cat("floor(", operand(a, "+-"), '/', operand(b, "+-*/"), ')'), range);
}

const Atom* soleFactor(const Term& term) {
  return term.factors.size() == 1 ? term.factors[0] : nullptr;
}

bool isFloorByConstant(const Atom* atom) {
  return atom && atom->kind == Kind::FloorDiv && atom->right.isStatic();
}

/// `divisor` is positive.
Dim divideByConstant(Dim dividend, int64_t divisor) {
  Polynomial whole;
  Polynomial rest;
  int64_t remainder = 0;
  int64_t common = divisor;
  for (const Term& term : DimExpr::termsOf(dividend)) {
    if (term.factors.empty()) {
      whole.push_back({floorQuotient(term.coefficient, divisor), {}});
      remainder = (term.coefficient % divisor + divisor) % divisor;
    } else if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
      common = std::gcd(common, term.coefficient % divisor);
    }
  }
  const Dim outside = DimExpr::canonical(whole);
  if (rest.empty()) return outside;

  for (Term& term : rest) term.coefficient /= common;
  const Dim inside = DimExpr::canonical(rest) + remainder / common;
  divisor /= common;
  // floor((floor(x/a)+p)/b) = floor((x+a*p)/(a*b)), so a chain of strides stays one level deep.
  for (const Term& term : rest) {
    const Atom* inner = soleFactor(term);
    if (term.coefficient == 1 && isFloorByConstant(inner))
      return outside + divideByConstant(inner->left + inner->right * (inside - ofTerm(term)),
                                        checkedMultiply(inner->right.value(), divisor));
  }
  // floor(max(x,c)/b) = max(floor(x/b),floor(c/b)), likewise.
  if (const Atom* inner = soleAtomOf(inside - remainder / common);
      inner && inner->kind == Kind::Max && inner->right.isStatic())
    return outside + maxOf(floorDiv(inner->left + remainder / common, divisor),
                           floorDiv(inner->right + remainder / common, divisor));
  return outside + opaqueQuotient(inside, divisor);
}

/// Polynomial long division; empty if it leaves a remainder.
std::optional<Dim> divideExactly(Dim dividend, Dim divisor) {
  const Term lead = DimExpr::termsOf(divisor).front();
  Dim quotient;
  while (dividend != Dim(0)) {
    const Term top = DimExpr::termsOf(dividend).front();
    Term step{floorQuotient(top.coefficient, lead.coefficient), {}};
    if (checkedMultiply(step.coefficient, lead.coefficient) != top.coefficient ||
        !std::ranges::includes(top.factors, lead.factors, precedes))
      return std::nullopt;
    std::ranges::set_difference(top.factors, lead.factors, std::back_inserter(step.factors),
                                precedes);
    quotient = quotient + ofTerm(step);
    dividend = dividend - ofTerm(step) * divisor;
  }
  return quotient;
}

/// Where intervals are too coarse, replaces one min, max or floor by what bounds it.
bool isNeverNegative(Dim dim, int budget = 4) {
  const Interval range = DimExpr::rangeOf(dim);
  if (range.low >= 0) return true;
  if (range.high < 0 || budget == 0) return false;
  for (const Term& term : DimExpr::termsOf(dim)) {
    const Atom* atom = soleFactor(term);
    if (!atom || atom->depth == 0) continue;
    const Dim others = dim - ofTerm(term);
    if (isFloorByConstant(atom)) {
      const Dim slack = atom->right - 1;
      const Dim numerator = term.coefficient > 0 ? atom->left - slack : atom->left;
      return isNeverNegative(others * atom->right + numerator * term.coefficient + slack,
                             budget - 1);
    }
    if (atom->kind == Kind::FloorDiv) continue;
    const bool left = isNeverNegative(others + atom->left * term.coefficient, budget - 1);
    const bool right = isNeverNegative(others + atom->right * term.coefficient, budget - 1);
    const bool eitherSuffices =
        atom->kind != Kind::Broadcast && (atom->kind == Kind::Max) == (term.coefficient > 0);
    if (eitherSuffices ? left || right : left && right) return true;
  }
  return false;
}

Dim extreme(Kind kind, Dim a, Dim b) {
  const bool wantsMin = kind == Kind::Min;
  if (isBareUnknown(a) || isBareUnknown(b)) return Dim::unknown();
  if (lessOrEqual(a, b) == Answer::Yes) return wantsMin ? a : b;
  if (lessOrEqual(b, a) == Answer::Yes) return wantsMin ? b : a;
  if (a.isStatic() || (!b.isStatic() && b.toString() < a.toString())) std::swap(a, b);
  // min(min(x,9999),512) is min(x,512).
  if (const Atom* inner = soleAtomOf(a);
      inner && inner->kind == kind && inner->right.isStatic() && b.isStatic())
    return extreme(kind, inner->left, extreme(kind, inner->right, b));
  const Interval x = DimExpr::rangeOf(a);
  const Interval y = DimExpr::rangeOf(b);
  const auto pick = [&](double p, double q) { return wantsMin ? std::min(p, q) : std::max(p, q); };
  return compound(kind, a, b, cat(wantsMin ? "min(" : "max(", a.toString(), ',', b.toString(), ')'),
                  {pick(x.low, y.low), pick(x.high, y.high)});
}

void collectLeaves(Dim dim, Kind kind, std::vector<const Atom*>& leaves) {
  if (dim.isStatic()) return;
  for (const Term& term : DimExpr::termsOf(dim)) {
    for (const Atom* atom : term.factors) {
      if (atom->kind == kind && std::ranges::find(leaves, atom) == leaves.end())
        leaves.push_back(atom);
      collectLeaves(atom->left, kind, leaves);
      collectLeaves(atom->right, kind, leaves);
    }
  }
}

}  // namespace

std::string_view nameOf(Cause cause) {
  static constexpr std::array names{"input", "parameter", "foldable", "data", "branch", "unknown"};
  return names[static_cast<size_t>(cause)];
}

Dim Dim::symbol(const std::string& name) {
  return DimExpr::of({.kind = Kind::Symbol, .text = name, .range = {0, kInfinity}});
}

Dim Dim::unknown(uint32_t number, const Origin& origin) {
  const auto make = [](std::string text, const Origin& from) {
    return DimExpr::of({.kind = Kind::Unknown,
                        .text = std::move(text),
                        .origin = from,
                        .range = {0, kInfinity},
                        .hasUnknown = true});
  };
  static const Dim nameless = make("?", {});  // Each element of a tracked tensor may ask for it.
  return number == 0 ? nameless : make(cat('?', number), origin);
}

bool Dim::hasUnknown() const { return expr_ && expr_->hasUnknown; }

std::vector<const Origin*> Dim::origins() const {
  std::vector<const Atom*> unknowns;
  if (hasUnknown()) collectLeaves(*this, Kind::Unknown, unknowns);
  std::vector<const Origin*> origins;
  for (const Atom* atom : unknowns)
    if (std::ranges::none_of(origins, [&](const Origin* seen) { return *seen == atom->origin; }))
      origins.push_back(&atom->origin);
  return origins;
}

std::vector<std::string> Dim::symbols() const {
  std::vector<const Atom*> atoms;
  collectLeaves(*this, Kind::Symbol, atoms);
  std::vector<std::string> names;
  names.reserve(atoms.size());
  for (const Atom* atom : atoms) names.push_back(atom->text);
  return names;
}

Dim withAtomsChanged(Dim dim, const std::function<Dim(const Atom&, Dim)>& change) {
  if (dim.isStatic()) return dim;
  const auto changed = [&](const Atom& atom) {
    if (atom.depth == 0) return change(atom, ofTerm({1, {&atom}}));
    const Dim left = withAtomsChanged(atom.left, change);
    const Dim right = withAtomsChanged(atom.right, change);
    const Dim rebuilt = atom.kind == Kind::FloorDiv    ? floorDiv(left, right)
                        : atom.kind == Kind::Broadcast ? broadcastOf(left, right)
                                                       : extreme(atom.kind, left, right);
    const Atom* still = soleAtomOf(rebuilt);
    return still && still->depth > 0 ? change(*still, rebuilt) : rebuilt;
  };
  Dim sum;
  for (const Term& term : DimExpr::behind(dim)->terms) {
    Dim value = term.coefficient;
    for (const Atom* atom : term.factors) value = value * changed(*atom);
    sum = sum + value;
  }
  return sum;
}

Dim Dim::substitute(const std::function<std::optional<Dim>(const std::string&)>& valueOf) const {
  return withAtomsChanged(*this, [&](const Atom& atom, Dim itself) {
    return atom.kind == Kind::Symbol ? valueOf(atom.text).value_or(itself) : itself;
  });
}

Dim Dim::substitute(const SymbolSizes& sizes) const {
  return substitute([&](const std::string& name) {
    const auto size = sizes.find(name);
    return size == sizes.end() ? std::nullopt : std::optional<Dim>(size->second);
  });
}

Dim Dim::withUnknownsAs(Dim value) const {
  return withAtomsChanged(*this, [&](const Atom& atom, Dim itself) {
    return atom.kind == Kind::Unknown ? value : itself;
  });
}

Dim Dim::within(const SizeRanges& ranges) const {
  return substitute([&](const std::string& name) -> std::optional<Dim> {
    const auto found = ranges.find(name);
    if (found == ranges.end()) return std::nullopt;
    const auto& [least, most] = found->second;
    return DimExpr::of(
        {.kind = Kind::Symbol,
         .text = name,
         .range = {static_cast<double>(least), most ? static_cast<double>(*most) : kInfinity}});
  });
}

std::optional<int64_t> Dim::upperBound() const {
  const double high = DimExpr::rangeOf(*this).high;
  return std::abs(high) < 0x1p53 ? std::optional(static_cast<int64_t>(high)) : std::nullopt;
}

std::string Dim::toString() const { return expr_ ? expr_->text : cat(value_); }

std::string Dim::brief() const { return hasUnknown() ? "?" : toString(); }

Dim operator+(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic()) return checkedAdd(a.value(), b.value());
  if (isBareUnknown(a) || isBareUnknown(b)) return Dim::unknown();
  if (a == Dim(0) || b == Dim(0)) return a.isStatic() ? b : a;
  Polynomial terms = DimExpr::termsOf(a);
  for (Term& term : DimExpr::termsOf(b)) terms.push_back(std::move(term));
  return DimExpr::canonical(std::move(terms));
}

Dim operator-(Dim a, Dim b) { return a + b * -1; }

Dim operator*(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic()) return checkedMultiply(a.value(), b.value());
  if (isBareUnknown(a) || isBareUnknown(b)) return Dim::unknown();
  if (a == Dim(1) || b == Dim(1)) return a.isStatic() ? b : a;
  Polynomial terms;
  for (const Term& x : DimExpr::termsOf(a)) {
    for (const Term& y : DimExpr::termsOf(b)) {
      Term& term = terms.emplace_back(checkedMultiply(x.coefficient, y.coefficient));
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), precedes);
    }
  }
  return DimExpr::canonical(std::move(terms));
}

Dim floorDiv(Dim a, Dim b) {
  if (b == Dim(0)) fail("a size is divided by zero");
  if (a.isStatic() && b.isStatic()) return floorQuotient(a.value(), b.value());
  if (isBareUnknown(a) || isBareUnknown(b)) return Dim::unknown();
  if (b.isStatic()) return b.value() > 0 ? divideByConstant(a, b.value()) : floorDiv(0 - a, 0 - b);

  int64_t content = 0;
  for (const Term& term : DimExpr::termsOf(b))
    content = std::gcd(content, checkedMultiply(term.coefficient, -1));
  if (const auto quotient = divideExactly(a, divideByConstant(b, content)))
    return floorDiv(*quotient, content);
  return opaqueQuotient(a, b);
}

Dim ceilDiv(Dim a, Dim b) {
  if (b.isStatic() && b.value() > 0 && !a.isStatic()) return floorDiv(a + (b - 1), b);
  return 0 - floorDiv(0 - a, b);
}

Dim minOf(Dim a, Dim b) { return extreme(Kind::Min, a, b); }

Dim maxOf(Dim a, Dim b) { return extreme(Kind::Max, a, b); }

bool absorbs(Dim whole, Dim part) {
  const Atom* atom = soleAtomOf(whole);
  return whole == part || (atom && atom->kind == Kind::Broadcast &&
                           (absorbs(atom->left, part) || absorbs(atom->right, part)));
}

Dim broadcastOf(Dim a, Dim b) {
  if (isBareUnknown(a) || isBareUnknown(b)) return Dim::unknown();
  if (b == Dim(1) || absorbs(a, b)) return a;
  if (a == Dim(1) || absorbs(b, a)) return b;
  if (a.isStatic() || b.isStatic()) return a.isStatic() ? a : b;
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)})
    if (equal(one, 1) == Answer::No ||
        (lessOrEqual(1, other) == Answer::Yes && lessOrEqual(other, one) == Answer::Yes))
      return one;
  if (b.toString() < a.toString()) std::swap(a, b);
  const Interval x = DimExpr::rangeOf(a);
  const Interval y = DimExpr::rangeOf(b);
  return compound(Kind::Broadcast, a, b, cat("broadcast(", a.toString(), ',', b.toString(), ')'),
                  {std::min(x.low, y.low), std::max(x.high, y.high)});
}

Dim product(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies<>());
}

Answer equal(Dim a, Dim b) {
  if (a == b) return isBareUnknown(a) ? Answer::Unknown : Answer::Yes;
  const Answer below = lessOrEqual(a, b);
  const Answer above = lessOrEqual(b, a);
  if (below == Answer::No || above == Answer::No) return Answer::No;
  return below == Answer::Yes && above == Answer::Yes ? Answer::Yes : Answer::Unknown;
}

Answer lessOrEqual(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic()) return a.value() <= b.value() ? Answer::Yes : Answer::No;
  if (isBareUnknown(a) || isBareUnknown(b)) return Answer::Unknown;
  try {
    if (isNeverNegative(b - a)) return Answer::Yes;
    if (isNeverNegative(a - b - 1)) return Answer::No;
  } catch (const Error&) {
    return Answer::Unknown;  // The proof overflowed, which says nothing about the sizes.
  }
  return Answer::Unknown;
}

}  // namespace irscope
