#pragma once

#include <span>

#include "core/compiler/ir/node.h"

namespace irscope {

/// What an op's reference definition reads and writes. The type rule has accepted the operands, and
/// all are numeric. Definitions compute in double and round once, so they serve every float type.
class EvalContext {
 public:
  /// Runs the node's definition; `types` are what its rule gave for these operands.
  static std::vector<Tensor> apply(const Node& node, std::span<const Tensor> operands,
                                   std::span<const Type> types);

  const Node& node() const { return node_; }
  const Attributes& attributes() const { return node_.attributes; }

  size_t operandCount() const { return operands_.size(); }
  bool has(size_t operand) const { return operand < operands_.size() && operands_[operand]; }
  const Tensor& operand(size_t index) const { return operands_[index]; }
  /// Empty if it was left out.
  Tensor optional(size_t index) const { return has(index) ? operands_[index] : Tensor(); }
  /// The one element of an operand.
  int64_t integer(size_t operand) const;
  /// An operand broadcast to the shape of the first result.
  Tensor broadcast(size_t operand) const;

  size_t resultCount() const { return results_.size(); }
  /// Whether the node asks for an optional result.
  bool wants(size_t result) const;
  std::span<const Type> types() const { return types_; }
  Shape shape(size_t result = 0) const;
  DType dtype(size_t result = 0) const { return types_[result].dtype; }

  /// The setters ignore a result that the node does not have.
  void set(Tensor tensor, size_t result = 0);
  /// These give the values the result's dtype and shape.
  void set(const std::vector<double>& values, size_t result = 0);
  void set(const std::vector<int64_t>& values, size_t result = 0);

 private:
  EvalContext(const Node& node, std::span<const Tensor> operands, std::span<const Type> types)
      : node_(node), operands_(operands), types_(types), results_(types.size()) {}

  const Node& node_;
  std::span<const Tensor> operands_;
  std::span<const Type> types_;
  std::vector<Tensor> results_;
};

}  // namespace irscope
