#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/ids.h"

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

/// An integer, an expression over input symbols, or an expression that holds an unknown.
/// Expressions are interned and canonical, so copying and comparing cost nothing. Symbols are taken
/// to be at least 1, unknowns at least 0. Arithmetic that overflows, divides by zero or grows too
/// deep throws an `Error`.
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

  /// Simplified for symbols that never exceed their limits: min(n,512) is n where n ≤ 512.
  Dim assuming(const std::map<std::string, int64_t>& limits) const;
  /// Empty if it can be as large as it likes.
  std::optional<int64_t> upperBound() const;

  /// "64", "batch*4", "floor((h+1)/2)", "?3".
  std::string toString() const;
  /// As `toString`, but just "?" where it holds an unknown.
  std::string brief() const;

  /// Whether both are written the same. To compare their values, use `equal`.
  bool operator==(const Dim&) const = default;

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
Dim product(const Dims& dims);

/// Whether it is the `?` without a number.
bool isBareUnknown(Dim dim);

Answer equal(Dim a, Dim b);
Answer lessOrEqual(Dim a, Dim b);

}  // namespace irscope
