#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/dim.h"

// The representation behind `Dim`. For most needs, dim.h and dim_forms.h are enough.

namespace irscope {

/// The values that an expression can take. The ends may be infinite.
struct Interval {
  double low = 0;
  double high = 0;
};

/// What a polynomial cannot look into. Interned.
struct Atom {
  enum class Kind : uint8_t { Symbol, Unknown, FloorDiv, Min, Max, Broadcast };

  Kind kind = Kind::Symbol;
  /// As it prints; a symbol's name.
  std::string text;
  Origin origin;
  Dim left;
  Dim right;
  Interval range;
  int depth = 0;
  bool hasUnknown = false;
};

struct Term {
  int64_t coefficient = 0;
  /// Sorted; empty for the constant term.
  std::vector<const Atom*> factors;
};

using Polynomial = std::vector<Term>;

/// A polynomial in canonical form: like terms merged, highest degree first. Interned.
struct DimExpr {
  Polynomial terms;
  std::string text;
  Interval range;
  int depth = 0;
  bool hasUnknown = false;

  static Dim canonical(Polynomial terms);
  static Dim of(Atom atom);
  /// No terms for zero.
  static Polynomial termsOf(Dim dim);
  static const DimExpr* behind(Dim dim) { return dim.expr_; }
  static Interval rangeOf(Dim dim);
  static int depthOf(Dim dim) { return dim.expr_ ? dim.expr_->depth : 0; }
};

/// Null unless `dim` is just one atom.
const Atom* soleAtomOf(Dim dim);
/// With each atom, innermost first, replaced by what `change` makes of it.
Dim withAtomsChanged(Dim dim, const std::function<Dim(const Atom&, Dim itself)>& change);

int64_t floorQuotient(int64_t a, int64_t b);
int64_t checkedAdd(int64_t a, int64_t b);
int64_t checkedMultiply(int64_t a, int64_t b);

/// The order of factors within a term.
bool precedes(const Atom* a, const Atom* b);

}  // namespace irscope
