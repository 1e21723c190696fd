#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/dim_forms.h"

namespace irscope {

/// Something that may or may not be true of sizes.
struct SizeCondition {
  enum class Kind : uint8_t { Equal, AtMost, AtLeast, All, Any };

  Kind kind = Kind::All;
  Dim left;
  Dim right;
  /// If not 0, it is the remainder of `left` by this that is compared.
  Dim modulus;
  /// Of `All` and `Any`. Without any, the first is true and the second false.
  std::vector<SizeCondition> parts;

  bool isComparison() const { return kind != Kind::All && kind != Kind::Any; }
  bool isTrue() const { return kind == Kind::All && parts.empty(); }
  bool isFalse() const { return kind == Kind::Any && parts.empty(); }
  /// This comparison, of the sizes themselves and not of a remainder.
  bool isPlain(Kind test) const { return kind == test && modulus == Dim(0); }
  /// Its parts if it is joined so, else itself alone.
  std::vector<SizeCondition> joinedBy(Kind join) const {
    return kind == join ? parts : std::vector{*this};
  }

  /// Of all its comparisons.
  Dims dims() const;
  /// Sorted, each once.
  std::vector<std::string> symbols() const;
  bool hasUnknown() const;

  /// With `change` applied to each of its dims, and what is then decided taken out.
  SizeCondition changed(const std::function<Dim(Dim)>& change) const;
  /// Whatever the symbols that `sizes` leaves out.
  bool isFalseAt(const SymbolSizes& sizes) const {
    return changed([&](Dim dim) { return dim.substitute(sizes); }).isFalse();
  }
  /// False where the arithmetic overflows.
  bool holdsAt(const SizeOfSymbol& sizeOf) const;

  /// "h % 4 == 0 and h >= 4", as `asPython` writes it.
  std::string toString(const NameOfSymbol& nameOf = {}) const;

  bool operator==(const SizeCondition&) const = default;
};

// Each of these gives plain truth or falsity where it can tell.
SizeCondition compared(Dim left, SizeCondition::Kind kind, Dim right, Dim modulus = 0);
SizeCondition sameSize(Dim a, Dim b);
SizeCondition atMost(Dim size, Dim limit);
SizeCondition atLeast(Dim size, Dim limit);
SizeCondition multipleOf(Dim size, Dim divisor);
SizeCondition allOf(std::vector<SizeCondition> parts);
SizeCondition anyOf(std::vector<SizeCondition> parts);

}  // namespace irscope
