#include "core/compiler/ir/dim_forms.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ir/dim_expr.h"

namespace irscope {
namespace {

int64_t valueOfAtom(const Atom& atom, const SizeOfSymbol& sizeOf) {
  if (atom.depth == 0) return sizeOf(atom.text);
  const int64_t left = valueAt(atom.left, sizeOf);
  const int64_t right = valueAt(atom.right, sizeOf);
  switch (atom.kind) {
    case Atom::Kind::FloorDiv:
      return floorQuotient(left, right == 0 ? 1 : right);
    case Atom::Kind::Min:
      return std::min(left, right);
    case Atom::Kind::Max:
      return std::max(left, right);
    default:
      return left == 1 ? right : left;
  }
}

Dim writtenOut(const Atom& broadcast) {
  return minOf(broadcast.left * broadcast.right, maxOf(broadcast.left, broadcast.right));
}

std::string pythonOfAtom(const Atom& atom, const NameOfSymbol& nameOf) {
  if (atom.depth == 0) return nameOf ? nameOf(atom.text) : atom.text;
  const std::string left = asPython(atom.left, nameOf);
  const std::string right = asPython(atom.right, nameOf);
  if (atom.kind == Atom::Kind::Broadcast && !nameOf)
    return cat("broadcast(", left, ", ", right, ')');
  if (atom.kind == Atom::Kind::Broadcast)
    return cat("min((", left, ") * (", right, "), max(", left, ", ", right, "))");
  if (atom.kind != Atom::Kind::FloorDiv)
    return cat(atom.kind == Atom::Kind::Min ? "min(" : "max(", left, ", ", right, ')');
  return cat('(', soleAtomOf(atom.left) ? left : cat('(', left, ')'), " // ",
             atom.right.isStatic() ? right : cat("max(", right, ", 1)"), ')');
}

}  // namespace

int64_t valueAt(Dim dim, const SizeOfSymbol& sizeOf) {
  if (dim.isStatic()) return dim.value();
  int64_t sum = 0;
  for (const Term& term : DimExpr::behind(dim)->terms) {
    int64_t value = term.coefficient;
    for (const Atom* atom : term.factors)
      value = checkedMultiply(value, valueOfAtom(*atom, sizeOf));
    sum = checkedAdd(sum, value);
  }
  return sum;
}

std::string asPython(Dim dim, const NameOfSymbol& nameOf) {
  if (dim.isStatic()) return dim.toString();
  Polynomial terms = DimExpr::termsOf(dim);
  std::ranges::stable_partition(terms, [](const Term& term) { return term.coefficient > 0; });
  std::string text;
  for (const Term& term : terms) {
    const bool isNegative = term.coefficient < 0;
    text += text.empty() ? (isNegative ? "-" : "") : (isNegative ? " - " : " + ");
    std::vector<std::string> factors;
    if (const std::string digits = cat(term.coefficient).substr(isNegative ? 1 : 0);
        digits != "1" || term.factors.empty())
      factors.push_back(digits);
    for (const Atom* atom : term.factors) factors.push_back(pythonOfAtom(*atom, nameOf));
    text += join(factors, " * ");
  }
  return text;
}

std::string asArithmetic(Dim dim) {
  std::string text = dim.toString();
  if (text.find("broadcast(") == std::string::npos) return text;
  try {
    return withAtomsChanged(dim,
                            [](const Atom& atom, Dim itself) {
                              return atom.kind == Atom::Kind::Broadcast ? writtenOut(atom) : itself;
                            })
        .toString();
  } catch (const Error&) {
    return "?";
  }
}

std::optional<std::string> symbolOf(Dim dim) {
  const Atom* atom = soleAtomOf(dim);
  return atom && atom->kind == Atom::Kind::Symbol ? std::optional(atom->text) : std::nullopt;
}

std::optional<std::pair<Dim, Dim>> sizesOfBroadcast(Dim dim) {
  const Atom* atom = soleAtomOf(dim);
  if (!atom || atom->kind != Atom::Kind::Broadcast) return std::nullopt;
  return std::pair(atom->left, atom->right);
}

std::optional<std::pair<Dim, int64_t>> partsOfCap(Dim dim) {
  const Atom* atom = soleAtomOf(dim);
  if (!atom || atom->kind != Atom::Kind::Min || !atom->right.isStatic()) return std::nullopt;
  return std::pair(atom->left, atom->right.value());
}

std::optional<std::pair<Dim, int64_t>> partsOfQuotient(Dim dim) {
  const Atom* atom = soleAtomOf(dim);
  if (!atom || atom->kind != Atom::Kind::FloorDiv || !atom->right.isStatic()) return std::nullopt;
  return std::pair(atom->left, atom->right.value());
}

Dim withoutCaps(Dim dim, Dim size, int64_t limit) {
  return withAtomsChanged(dim, [&](const Atom&, Dim itself) {
    const auto cap = partsOfCap(itself);
    return cap && lessOrEqual(cap->first - size + limit, cap->second) == Answer::Yes ? cap->first
                                                                                     : itself;
  });
}

Factors factorsOf(Dim dim) {
  Polynomial terms = DimExpr::termsOf(dim);
  if (terms.empty()) return {.rest = 0};
  int64_t number = 0;
  std::vector<const Atom*> shared = terms[0].factors;
  for (const Term& term : terms) {
    number = std::gcd(number, checkedMultiply(term.coefficient, -1));
    std::vector<const Atom*> both;
    std::ranges::set_intersection(shared, term.factors, std::back_inserter(both), precedes);
    shared = std::move(both);
  }
  for (Term& term : terms) {
    Term rest{term.coefficient / number};
    std::ranges::set_difference(term.factors, shared, std::back_inserter(rest.factors), precedes);
    term = std::move(rest);
  }
  Factors factors{.number = number, .rest = DimExpr::canonical(std::move(terms))};
  for (const Atom* atom : shared) factors.shared.push_back(DimExpr::canonical({{1, {atom}}}));
  return factors;
}

std::pair<Dim, Dim> sidesOf(Dim dim) {
  Polynomial positive = DimExpr::termsOf(dim);
  std::erase_if(positive, [](const Term& term) { return term.coefficient < 0; });
  const Dim left = DimExpr::canonical(std::move(positive));
  return {left, left - dim};
}

Rhythm commonRhythm(Rhythm a, Rhythm b) {
  constexpr double kExact = 0x1p31;
  const double period = a.period < kExact && b.period < kExact
                            ? static_cast<double>(std::lcm(static_cast<int64_t>(a.period),
                                                           static_cast<int64_t>(b.period)))
                            : a.period * b.period;
  return {a.start + b.start, period};
}

/// The start is the sum of the numbers that a growing size may have to outgrow.
Rhythm rhythmOf(Dim dim) {
  Rhythm rhythm;
  for (const Term& term : DimExpr::termsOf(dim)) {
    const double weight = std::abs(static_cast<double>(term.coefficient));
    if (term.factors.empty()) rhythm.start += weight;
    for (const Atom* atom : term.factors) {
      if (atom->depth == 0) continue;
      Rhythm inner = rhythmOf(atom->left);
      if (atom->kind == Atom::Kind::FloorDiv && atom->right.isStatic()) {
        const auto divisor = static_cast<double>(atom->right.value());
        inner = {inner.start / divisor + 1, inner.period * divisor};
      } else {
        inner = commonRhythm(inner, rhythmOf(atom->right));
      }
      rhythm = commonRhythm(rhythm, {inner.start * weight, inner.period});
    }
  }
  return rhythm;
}

}  // namespace irscope
