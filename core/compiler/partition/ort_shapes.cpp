#include "core/compiler/partition/ort_shapes.h"

#include <algorithm>

#include "core/compiler/ops/traits.h"

namespace irscope {
namespace {

using Sight = Intake::Sight;

std::vector<int64_t> integersOf(const Module& module, const Intake& intake, Value value) {
  if (!intake.isConstant(module, value)) return {};
  const auto& contents = module.type(value).contents;
  const Tensor& data = intake.of(value.node).replacement || !contents
                           ? intake.of(value.node).replacement
                           : contents->exact;
  return data && isInteger(data.dtype()) ? data.toInts() : std::vector<int64_t>{};
}

Sight inferredSight(const Module& module, const Intake& intake, const Node& op) {
  Sight ofOperands = Sight::Sizes;
  for (const Value operand : op.operands)
    if (operand) ofOperands = std::max(ofOperands, intake.of(operand.node).sight);
  if (hasTrait(op, Trait::ReadsOnlySizes))
    return ofOperands == Sight::Nothing && op.is("Shape") ? Sight::Rank : Sight::Sizes;
  if (!hasTrait(op, Trait::SizedByOperands)) return ofOperands;

  const bool hasData = !op.is("Range") && !op.is("ConstantOfShape");
  const auto isComputed = [&](Value size) { return size && !intake.isConstant(module, size); };
  const bool isOpen =
      std::any_of(op.operands.begin() + (hasData ? 1 : 0), op.operands.end(), isComputed);
  if (op.is("Reshape") && !isOpen) {
    const std::vector<int64_t> shape = integersOf(module, intake, op.operand(1));
    return std::ranges::all_of(shape, [](int64_t size) { return size > 0; })
               ? Sight::Sizes
               : std::min(ofOperands, Sight::Rank);
  }
  if (!isOpen) return ofOperands;
  const auto opset = module.info().opsets.find("");
  // Only from opset 14 does a Reshape take its rank from the length of its shape.
  const bool isOldReshape =
      op.is("Reshape") && opset != module.info().opsets.end() && opset->second < 14;
  if (isOldReshape || op.is("Squeeze") || op.is("Unsqueeze")) return Sight::Nothing;
  if (op.is("Reshape"))
    return intake.of(op.operand(1).node).sight == Sight::Sizes ? Sight::Rank : Sight::Nothing;
  return std::max(ofOperands, Sight::Rank);
}

/// Whether it is Unsqueeze(Gather(Shape(tensor), axis)).
bool copiesSize(const Module& module, const Intake& intake, Value part, Value tensor, size_t axis) {
  const Node& unsqueeze = module.producer(part);
  if (!unsqueeze.is("Unsqueeze")) return false;
  const Node& gather = module.producer(unsqueeze.operand(0));
  if (!gather.is("Gather") ||
      integersOf(module, intake, gather.operand(1)) != std::vector{static_cast<int64_t>(axis)})
    return false;
  const Node& shape = module.producer(gather.operand(0));
  return shape.is("Shape") && shape.attributes.empty() && shape.operand(0) == tensor;
}

}  // namespace

Sight sightOfOrt(const Module& module, const Intake& intake, const Node& op) {
  if (op.results.empty() || op.operands.empty()) return Sight::Sizes;
  const Sight inferred = inferredSight(module, intake, op);
  const Result& result = op.results[0];
  if (result.declared && result.declared->dims)
    return result.declared->staticShape() ? Sight::Sizes : std::min(inferred, Sight::Rank);
  return inferred == Sight::Rank && result.type.dims == Dims{} ? Sight::Sizes : inferred;
}

Tensor shapeFusedByOrt(const Module& module, const Intake& intake, const UseIndex& uses,
                       const Node& reshape) {
  if (!reshape.is("Reshape") || !reshape.operand(1) || reshape.attributes.integer("allowzero") != 0)
    return {};
  const Node& concat = module.producer(reshape.operand(1));
  if (!concat.is("Concat") || intake.isConstant(module, concat.result()) ||
      uses.users(concat.id).size() != 1)
    return {};
  std::vector<int64_t> shape;
  for (const Value part : concat.operands) {
    if (const std::vector<int64_t> known = integersOf(module, intake, part); !known.empty())
      shape.insert(shape.end(), known.begin(), known.end());
    else if (module.type(part).staticShape() != Shape{1})
      return {};
    else
      shape.push_back(copiesSize(module, intake, part, reshape.operand(0), shape.size()) ? 0 : -1);
  }
  return std::ranges::count(shape, -1) > 1 ? Tensor() : Tensor::ofInts(shape);
}

}  // namespace irscope
