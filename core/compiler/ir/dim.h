#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/ids.h"
#include "core/support/error.h"

namespace irscope {

/// Why a shape is not static.
enum class Cause : uint8_t {
  Input,      ///< a dynamic input dimension
  Parameter,  ///< an operand is an unbound initializer
  Foldable,   ///< the operands are constant, yet the op was left dynamic
  Data,       ///< it depends on tensor values
  Branch,     ///< branches disagree
  Unknown,    ///< there is no rule for the op
};

std::string_view nameOf(Cause cause);

/// Where a `?` was born, and why. A dump's `?` has no node: analysis finds it from the graph.
struct Origin {
  NodeId node = NodeId::None;
  Cause cause = Cause::Unknown;
  /// A clause without capital or full stop: "its bounds are unbound parameters".
  std::string detail;

  auto operator<=>(const Origin&) const = default;
};

enum class Answer : uint8_t { No, Yes, Unknown };

struct DimExpr;

/// The sizes that a symbol is known to take.
struct SizeRange {
  int64_t least = 0;
  std::optional<int64_t> most;

  bool operator==(const SizeRange&) const = default;
};

using SizeRanges = std::map<std::string, SizeRange>;
/// By symbol.
using SymbolSizes = std::map<std::string, int64_t>;

/// An integer, an expression over input symbols, or an expression that holds an unknown.
/// Expressions are interned and canonical, so copying and comparing cost nothing. Symbols and
/// unknowns may be 0. Arithmetic that overflows or divides by zero throws an `Error`, and one that
/// grows too deep `TooComplex`.
class Dim {
 public:
  Dim(int64_t value = 0) : value_(value) {}

  static Dim symbol(const std::string& name);
  /// Prints as `?number`. Number 0 is a bare `?`, which is never known to equal anything.
  static Dim unknown(uint32_t number = 0, const Origin& origin = {});

  bool isStatic() const { return expr_ == nullptr; }
  /// Only for a static dim.
  int64_t value() const { return value_; }
  bool hasUnknown() const;

  /// The origins of its unknowns, and the names of its symbols; each once.
  std::vector<const Origin*> origins() const;
  std::vector<std::string> symbols() const;

  /// Replaces the symbols for which `valueOf` has an answer.
  Dim substitute(const std::function<std::optional<Dim>(const std::string&)>& valueOf) const;

  Dim substitute(const SymbolSizes& sizes) const;
  Dim withUnknownsAs(Dim value) const;

  /// Its symbols take on these ranges, so that arithmetic on it simplifies further: min(n,512) is n
  /// where n ≤ 512. Such a symbol is not the plain one of its name.
  Dim within(const SizeRanges& ranges) const;
  Dim withPlainSymbols() const { return substitute(symbol); }
  /// Empty if it can be as large as it likes.
  std::optional<int64_t> upperBound() const;

  /// "64", "batch*4", "floor((h+1)/2)", "?3".
  std::string toString() const;
  /// As `toString`, but just "?" where it holds an unknown.
  std::string brief() const;

  /// Whether both are written the same. To compare their values, use `equal`.
  bool operator==(const Dim&) const = default;
  size_t hash() const { return std::hash<const void*>()(expr_) ^ static_cast<size_t>(value_); }

 private:
  friend struct DimExpr;
  explicit Dim(const DimExpr& expr) : expr_(&expr) {}

  int64_t value_ = 0;
  const DimExpr* expr_ = nullptr;
};

using Dims = std::vector<Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim floorDiv(Dim a, Dim b);
Dim ceilDiv(Dim a, Dim b);
Dim minOf(Dim a, Dim b);
Dim maxOf(Dim a, Dim b);
/// Of two sizes that are equal, or of which one is 1. It is not their maximum: 0 wins over 1.
Dim broadcastOf(Dim a, Dim b);
/// Whether `whole` is `part`, or a broadcast that it has gone into.
bool absorbs(Dim whole, Dim part);
Dim product(const Dims& dims);

/// Whether it is the `?` without a number.
bool isBareUnknown(Dim dim);

Answer equal(Dim a, Dim b);
Answer lessOrEqual(Dim a, Dim b);

/// A limit of ours, and no fault of the model's.
class TooComplex : public Error {
 public:
  using Error::Error;
};

}  // namespace irscope

template <>
struct std::hash<irscope::Dim> {
  size_t operator()(irscope::Dim dim) const { return dim.hash(); }
};
