#include "core/compiler/ir/dim_expr.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "core/support/error.h"

namespace irscope {
namespace {

constexpr int kMaxDepth = 16;
constexpr size_t kMaxTextLength = 1000;

/// Entries live as long as the process: a `Dim` is a bare pointer that any thread may hold.
template <typename T>
const T& intern(const std::string& key, const std::function<T()>& make) {
  static std::mutex mutex;
  static auto& table = *new std::unordered_map<std::string, T>;
  const std::lock_guard lock(mutex);
  const auto found = table.find(key);
  return found != table.end() ? found->second : table.emplace(key, make()).first->second;
}

template <typename T>
void appendBytes(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

bool termPrecedes(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, precedes);
}

Interval multiply(Interval a, Interval b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax(
      {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

/// Exporters name symbols "past + seq", which must not be misread inside a larger expression.
std::string factorText(const Atom& atom) {
  const bool compound =
      atom.kind == Atom::Kind::Symbol && atom.text.find_first_of("+-*/ ") != std::string::npos;
  return compound ? cat('(', atom.text, ')') : atom.text;
}

std::string textOf(Polynomial terms) {
  if (terms.size() == 1 && terms[0].coefficient == 1 && terms[0].factors.size() == 1)
    return terms[0].factors[0]->text;
  std::ranges::stable_partition(terms, [](const Term& term) { return term.coefficient > 0; });
  std::string text;
  for (const Term& term : terms) {
    const std::string digits = cat(term.coefficient).substr(term.coefficient < 0 ? 1 : 0);
    if (term.coefficient < 0 || !text.empty()) text += term.coefficient < 0 ? '-' : '+';
    text += join(term.factors, "*", [](const Atom* atom) { return factorText(*atom); });
    if (term.factors.empty())
      text += digits;
    else if (digits != "1")
      text += "*" + digits;
  }
  return text;
}

DimExpr describeTerms(const Polynomial& terms) {
  DimExpr expr{.terms = terms, .text = textOf(terms)};
  for (const Term& term : terms) {
    const auto coefficient = static_cast<double>(term.coefficient);
    Interval range{coefficient, coefficient};
    for (const Atom* atom : term.factors) {
      range = multiply(range, atom->range);
      expr.depth = std::max(expr.depth, atom->depth);
      expr.hasUnknown |= atom->hasUnknown;
    }
    expr.range = {expr.range.low + range.low, expr.range.high + range.high};
  }
  if (expr.depth > kMaxDepth || (expr.depth > 0 && expr.text.size() > kMaxTextLength) ||
      terms.size() > kMaxTextLength / 4 || terms[0].factors.size() > kMaxDepth)
    throw TooComplex("a size expression grew too complex to follow");
  return expr;
}

}  // namespace

int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail("a size overflows 64 bits");
  return sum;
}

int64_t checkedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("a size overflows 64 bits");
  return product;
}

int64_t floorQuotient(int64_t a, int64_t b) {
  if (b == -1) return checkedMultiply(a, -1);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

const Atom* soleAtomOf(Dim dim) {
  const DimExpr* expr = DimExpr::behind(dim);
  if (expr == nullptr || expr->terms.size() != 1) return nullptr;
  const Term& term = expr->terms[0];
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0] : nullptr;
}

bool precedes(const Atom* a, const Atom* b) {
  return a->text != b->text ? a->text < b->text : std::less<>()(a, b);
}

bool isBareUnknown(Dim dim) {
  static const Dim bare = Dim::unknown();
  return dim == bare;
}

Dim DimExpr::canonical(Polynomial terms) {
  std::ranges::sort(terms, termPrecedes);
  Polynomial merged;
  for (Term& term : terms) {
    if (!merged.empty() && merged.back().factors == term.factors)
      merged.back().coefficient = checkedAdd(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged[0].factors.empty()) return merged[0].coefficient;

  std::string key;
  for (const Term& term : merged) {
    appendBytes(key, term.coefficient);
    appendBytes(key, term.factors.size());
    for (const Atom* atom : term.factors) appendBytes(key, reinterpret_cast<uintptr_t>(atom));
  }
  return Dim(intern<DimExpr>(key, [&] { return describeTerms(merged); }));
}

Dim DimExpr::of(Atom atom) {
  std::string key;
  appendBytes(key, atom.kind);
  appendBytes(key, atom.range);
  appendBytes(key, atom.left);
  appendBytes(key, atom.right);
  appendBytes(key, atom.origin.node);
  appendBytes(key, atom.origin.cause);
  key += cat(atom.text, '\0', atom.origin.detail);
  return canonical({{1, {&intern<Atom>(key, [&] { return std::move(atom); })}}});
}

Polynomial DimExpr::termsOf(Dim dim) {
  if (dim.expr_) return dim.expr_->terms;
  return dim.value_ == 0 ? Polynomial{} : Polynomial{{dim.value_, {}}};
}

Interval DimExpr::rangeOf(Dim dim) {
  const auto value = static_cast<double>(dim.value_);
  return dim.expr_ ? dim.expr_->range : Interval{value, value};
}

}  // namespace irscope
