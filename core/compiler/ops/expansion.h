#pragma once

#include <functional>
#include <optional>

#include "core/compiler/ops/op_def.h"

namespace irscope {

/// On an Add within an expansion: its first operand is a sum of so many terms, which a kernel may
/// have added to the second one by one.
inline constexpr std::string_view kAccumulatedTerms = "accumulated_terms";

/// Where a fused op states the standard ops that it stands for. Engines follow them on tensors, and
/// the judge on estimates, so one definition gives both the value and its bound. The type rule has
/// accepted the operands.
class Expansion {
 public:
  /// Holds an operand, or what a step gave. Empty for an operand that was left out.
  using Slot = std::optional<size_t>;
  using Move = std::function<Tensor(const Tensor&)>;

  virtual ~Expansion() = default;

  const Node& node() const { return node_; }
  const Attributes& attributes() const { return node_.attributes; }
  Slot operand(size_t index) const;
  Shape shape(Slot slot) const { return valueOf(slot).shape(); }
  /// For an operand that decides which steps there are.
  std::vector<int64_t> integers(Slot slot) const { return valueOf(slot).toInts(); }

  Slot apply(std::string_view op, const std::vector<Slot>& operands, Attributes attributes = {});
  std::vector<Slot> applyForAll(size_t resultCount, std::string_view op,
                                const std::vector<Slot>& operands, Attributes attributes = {});
  /// `sum` itself if there is no `addend`.
  Slot plus(Slot sum, Slot addend) { return addend ? apply("Add", {sum, addend}) : sum; }

  virtual Slot constant(const Tensor& value) = 0;
  Slot number(double value) { return constant(Tensor::scalar(DType::F64, value)); }

  /// `move` may only place elements elsewhere, drop some, and add zeros.
  Slot moved(Slot slot, const Move& move) { return moveSlot(indexOf(slot), move); }
  Slot reshaped(Slot slot, const Shape& shape);
  Slot transposed(Slot slot, const std::vector<int64_t>& permutation);
  /// Of the last axis.
  Slot sliced(Slot slot, int64_t first, int64_t count);

  bool wants(size_t result) const;
  /// Ignores a result that the node does not have.
  void set(Slot slot, size_t result = 0);

 protected:
  /// The first slots hold the operands.
  Expansion(const Node& node, size_t operandCount) : node_(node), operandCount_(operandCount) {}

  /// Follows the node's definition, and gives its results, which have these types' shapes.
  std::vector<Slot> follow(std::span<const Type> types);

  virtual const Tensor& valueAt(size_t slot) const = 0;
  virtual std::vector<Slot> applyStep(const Node& step, const std::vector<Slot>& operands) = 0;
  virtual Slot moveSlot(size_t slot, const Move& move) = 0;

 private:
  size_t indexOf(Slot slot) const;
  const Tensor& valueOf(Slot slot) const { return valueAt(indexOf(slot)); }

  const Node& node_;
  size_t operandCount_;
  std::vector<Slot> results_;
};

/// The `evaluate` of an op that has an `expand`. It rounds once, like any other.
void evaluateExpanded(EvalContext& c);

}  // namespace irscope
