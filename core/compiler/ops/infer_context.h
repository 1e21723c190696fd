#pragma once

#include <functional>
#include <optional>
#include <span>

#include "core/compiler/ir/node.h"
#include "core/compiler/ir/size_condition.h"

namespace irscope {

/// The least and the greatest element of a tensor that is not empty.
struct IndexRange {
  Dim least;
  Dim greatest;
};

/// Makes the `?`s of one node. Only the caller of a type rule knows where its operands come from.
class Unknowns {
 public:
  virtual ~Unknowns() = default;
  /// Why the values of an operand are not known. `what` names them: "its bounds".
  virtual Origin originOfValues(size_t operand, std::string_view what) = 0;
  virtual Dim fresh(const Origin& origin) = 0;
  /// Told that the node fails unless `size` is at most `limit`.
  virtual void noteLimit(Dim /*size*/, int64_t /*limit*/) {}
  /// Told that the node fails unless `condition` holds. `need` follows "needs": "equal sizes".
  virtual void noteNeed(const SizeCondition& /*condition*/, std::string_view /*need*/) {}
  /// Of integers that follow from sizes.
  virtual std::optional<IndexRange> spanOf(size_t /*operand*/) { return std::nullopt; }
  /// Whether sizes are to be those of ONNX Runtime at any size, however awkward they then read.
  virtual bool isExacting() const { return false; }
};

/// What an op's type rule reads and writes. Every result starts as a tensor of the first operand's
/// dtype and of unknown rank. A rule throws an `Error` if the node is invalid.
class InferContext {
 public:
  /// Runs `rule`. An operand that was left out is null.
  static std::vector<Type> apply(const std::function<void(InferContext&)>& rule, const Node& node,
                                 std::span<const Type* const> operands, Unknowns& unknowns);
  /// Runs the node's own rule, with bare `?`s. The `Error` names the node.
  static std::vector<Type> applyAlone(const Node& node, std::span<const Type* const> operands);

  const Node& node() const { return node_; }
  const Attributes& attributes() const { return node_.attributes; }

  size_t operandCount() const { return operands_.size(); }
  bool has(size_t operand) const { return operand < operands_.size() && operands_[operand]; }
  const Type& type(size_t operand) const;
  DType dtype(size_t operand) const { return type(operand).dtype; }

  /// If the operand's rank is unknown, this ends the rule: results not set yet stay unranked.
  const Dims& dims(size_t operand) const;
  /// For an operand whose rank the op dictates.
  Dims dims(size_t operand, size_t rank);

  /// Fails if an operand is there and cannot have these dims. A bare `?` stands for any size.
  void expect(size_t operand, const Dims& dims) const;
  /// States what ONNX Runtime needs of sizes to run the node. It never fails the rule, since other
  /// runtimes may need less. `need` follows "needs": "an axis that is not empty".
  void require(const SizeCondition& condition, std::string_view need) const;
  /// That an operand, if it is there, broadcasts to these dims.
  void requireBroadcastTo(size_t operand, const Dims& dims) const;
  /// That indices which follow from sizes or constants lie within an axis.
  void requireIndices(size_t operand, Dim extent) const;
  bool isExacting() const { return unknowns_.isExacting(); }

  /// Null unless every element is known.
  const Tensor* exact(size_t operand) const;
  std::optional<std::vector<int64_t>> ints(size_t operand) const;
  /// The elements of a small operand, a bare `?` where unknown. Empty if their number is unknown.
  std::optional<Dims> values(size_t operand) const;
  /// The one element of a scalar; a bare `?` where unknown.
  Dim value(size_t operand) const;

  /// A `?` that stands for a size which the values of an operand decide.
  Dim unknownFrom(size_t operand, std::string_view what);
  /// `size` itself, unless it is a bare `?`: then `unknownFrom`.
  Dim sizeFrom(size_t operand, Dim size, std::string_view what);
  /// Likewise for each value of an operand that holds a shape.
  std::optional<Dims> shapeFrom(size_t operand, std::string_view what);
  /// A `?` that is born here.
  Dim unknown(Cause cause, std::string detail);
  Dim unknown(const Origin& origin) { return unknowns_.fresh(origin); }
  /// A new `?` that follows from `dim`, for a size that we cannot express in it.
  Dim unknownLike(Dim dim);
  /// Records that the values of an operand decide the results' rank.
  void rankFrom(size_t operand, std::string_view what);
  void rankUnknown(const Origin& origin) { rankOrigin_ = origin; }

  Dim broadcast(Dim a, Dim b);
  Dims broadcast(const Dims& a, const Dims& b);
  /// The more telling of two dims that must be equal.
  Dim unify(Dim a, Dim b, std::string_view what) const;

  size_t resultCount() const { return results_.size(); }
  /// These ignore a result that the node does not have.
  void setDtype(DType dtype, size_t result = 0);
  void setDims(Dims dims, size_t result = 0);
  void setType(Type type, size_t result = 0);
  /// The contents of the first result.
  void setValues(Dims values);

  /// Contents for an op that only moves the elements of its first `count` operands about.
  void moveValues(size_t count = 1);
  /// Contents for an elementwise op: `combine` is given one element of each of the first `count`
  /// operands.
  void combineValues(const std::function<Dim(const Dims&)>& combine, size_t count = SIZE_MAX);

 private:
  InferContext(const Node& node, std::span<const Type* const> operands, Unknowns& unknowns);

  bool tracksContents() const;
  bool hasSymbolicOperand(size_t count) const;
  void setValues(Dims values, size_t result);
  void evaluateIfKnown();

  const Node& node_;
  std::span<const Type* const> operands_;
  Unknowns& unknowns_;
  std::vector<Type> results_;
  std::optional<Origin> rankOrigin_;
};

/// Counts a negative axis from the end. Throws an `Error` if it is out of range.
size_t normalizeAxis(int64_t axis, size_t rank);
/// One flag an axis. Throws an `Error` if one is named twice.
std::vector<bool> axisMask(const std::vector<int64_t>& axes, size_t rank);

/// The rule of ops whose result is shaped like their first operand.
void inferSameShape(InferContext& c);
/// The rule of ops that broadcast all their operands.
void inferBroadcast(InferContext& c);

}  // namespace irscope
