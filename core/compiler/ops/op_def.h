#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/compiler/ir/node.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/traits.h"

namespace irscope {

class InferContext;
class EvalContext;
class Expansion;

/// How an op may take part in a fused kernel.
enum class Fusion : uint8_t {
  None,
  Elementwise,  ///< each result element follows from the operands' elements there, broadcast
  View,         ///< the first operand's bytes under another shape
  Producer,     ///< a heavy kernel that can take an elementwise tail
};

/// What an op computes with, which decides how far a correct result may be from the true one.
enum class Arithmetic : uint8_t {
  Unknown,       ///< its sensitivity to rounding has to be sampled
  Exact,         ///< it moves, picks or compares; unless elementwise, larger values give no smaller
  Basic,         ///< one multiplication, division, root or conversion
  Addition,      ///< of a few operands, which may cancel
  Function,      ///< approximated, to some last places of its result
  UnitFunction,  ///< approximated, to some last places of 1
  Gate,          ///< its operand times such a function
  Products,      ///< sums of products of its first two operands, plus the third
  Reduction,     ///< sums of its operand's elements, or of their powers
  Softmax,       ///< exponentials over their sum, or the logarithm of that
  Normalization,  ///< by the mean and the variance of its own operand
  Affine,         ///< as BatchNormalization, by statistics that it is given
};

/// Null for an operand that was left out, or whose rank is unknown.
using OperandDims = std::function<const Dims*(size_t operand)>;
/// The first operand has at least one axis. Empty where a rank that it needs is unknown.
using MacsRule = std::optional<Dim> (*)(const Node&, const OperandDims&, const Dims& result);

/// An op as a layer of a network, which its fused and quantised variants have in common.
struct LayerForm {
  /// The standard op that it is a variant of: "Conv" for QLinearConv. Empty if it is none.
  std::string_view plain;
  /// Places among its operands.
  size_t weights = 1;
  std::optional<size_t> bias;
};

/// An ONNX op in its current meaning, and all that is true of it.
struct OpDef {
  /// "Conv"; "com.microsoft.QLinearAdd" outside the default domain.
  std::string_view name;
  /// How many leading operands must be there.
  size_t requiredOperands = 1;
  /// Null where we know only its traits. No node has such a `def`.
  void (*infer)(InferContext&) = nullptr;
  /// Null where we know only the type rule; engines then delegate the node.
  void (*evaluate)(EvalContext&) = nullptr;
  Fusion fusion = Fusion::None;
  Arithmetic arithmetic = Arithmetic::Unknown;
  Family family = Family::Other;
  LayerForm layer;
  /// Null for an op whose work is not counted.
  MacsRule macs = nullptr;
  /// Of a fused op: the standard ops that it stands for.
  void (*expand)(Expansion&) = nullptr;
  /// One bit a `Trait`.
  uint64_t traits = 0;

  bool has(Trait trait) const { return (traits & bitOf(trait)) != 0; }

  /// Takes an `Arithmetic`, a `Family`, a `LayerForm`, a `MacsRule` and `Trait`s, in any order.
  template <typename... Facts>
  OpDef with(const Facts&... facts) const {
    OpDef def = *this;
    (def.state(facts), ...);
    return def;
  }
  OpDef without(Trait trait) const {
    OpDef def = *this;
    def.traits &= ~bitOf(trait);
    return def;
  }

 private:
  static uint64_t bitOf(Trait trait) { return uint64_t{1} << static_cast<int>(trait); }
  void state(Arithmetic its) { arithmetic = its; }
  void state(Family its) { family = its; }
  void state(const LayerForm& its) { layer = its; }
  void state(MacsRule its) { macs = its; }
  void state(Trait its) { traits |= bitOf(its); }
};

using OpList = std::vector<OpDef>;

/// A file of definitions ends with `const OpRegistration kItsOps{itsOps};`.
struct OpRegistration {
  explicit OpRegistration(OpList (*list)()) noexcept;
};

/// Null unless it has a type rule.
const OpDef* findOp(std::string_view domain, std::string_view op);
/// Those with a type rule, sorted by name.
std::vector<const OpDef*> allOps();

/// What is known of an op, with a rule or without. For an unknown one, that has no name or trait.
const OpDef& descriptionOf(std::string_view domain, std::string_view op);
/// By its `def`, else by its kind, else by its domain and op.
const OpDef& descriptionOf(const Node& node);
/// For an unknown op, that of its name in any domain: vendors name theirs in the same spirit. A
/// guess, good for a colour or a cost.
const OpDef& namesakeOf(const Node& node);

/// An op of the default domain, ready for `Rewriter::insert`. Its one result is named like it.
Node makeOp(std::string_view op, std::string name, std::vector<Value> operands,
            Attributes attributes = {});

/// Thrown by `evaluate` for a valid node that is beyond it, such as an exotic mode or dtype.
class Unsupported : public std::exception {
 public:
  explicit Unsupported(std::string what) : what_(std::move(what)) {}
  const char* what() const noexcept override { return what_.c_str(); }

 private:
  std::string what_;
};

/// The types that `evaluate` would give, without computing anything large.
std::vector<Type> resultTypesFor(const Node& node, std::span<const Tensor> operands);

/// Computes a node without regions by its plain definition. An operand that was left out is an
/// empty `Tensor`. Results may share bytes with operands. Throws `Unsupported` if there is no
/// definition for it, and an `Error` naming the node if the operands are wrong.
std::vector<Tensor> evaluate(const Node& node, std::span<const Tensor> operands);

}  // namespace irscope
