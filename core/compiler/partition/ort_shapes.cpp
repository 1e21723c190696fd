#include "core/compiler/partition/ort_shapes.h"

#include <algorithm>

#include "core/compiler/ops/standard/onnx_inference.h"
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

Type seenType(const Module& module, const Intake& intake, Value value) {
  const Intake::Entry& entry = intake.of(value.node);
  if (entry.replacement) return Type::of(entry.replacement);
  Type type = module.type(value);
  if (value.index < entry.seenDims.size()) type.dims = entry.seenDims[value.index];
  if (!intake.isConstant(module, value)) type.contents = nullptr;
  return type;
}

/// ONNX's rule for the op's old version gives no shape at all.
bool isTooOld(const Module& module, const Intake& intake, const Node& op) {
  const auto opset = module.info().opsets.find("");
  if (opset == module.info().opsets.end()) return false;
  if (op.is("GreaterOrEqual") || op.is("LessOrEqual")) return opset->second < 16;
  return op.is("Reshape") && opset->second < 14 && op.operand(1) &&
         !intake.isConstant(module, op.operand(1));
}

/// With whole shapes and constant sizes, it knows what we know.
bool mayKnowLess(const Module& module, const Intake& intake, const Node& op) {
  const bool hasData = !op.is("Range") && !op.is("ConstantOfShape");
  for (size_t i = 0; i < op.operands.size(); ++i) {
    const Value operand = op.operands[i];
    if (!operand || intake.isConstant(module, operand)) continue;
    if (intake.of(operand.node).sight != Sight::Sizes ||
        (hasTrait(op, Trait::SizedByOperands) && (i > 0 || !hasData)) ||
        (module.type(operand).isDynamic() && op.results[0].type.staticShape()))
      return true;
  }
  return false;
}

/// It asks ONNX's own rules.
std::vector<Type> inferredByOrt(const Module& module, const Intake& intake, const Node& op) {
  std::vector<Type> seen(op.operands.size());
  std::vector<const Type*> operands(seen.size());
  for (size_t i = 0; i < seen.size(); ++i)
    if (op.operands[i]) operands[i] = &(seen[i] = seenType(module, intake, op.operands[i]));
  return inferWithOnnx(module, op, operands);
}

Sight sightOf(const std::optional<Dims>& seen, const std::optional<Dims>& known) {
  if (!known) return Sight::Sizes;
  if (!seen || seen->size() != known->size()) return Sight::Nothing;
  for (size_t axis = 0; axis < known->size(); ++axis)
    if ((*known)[axis].isStatic() && !(*seen)[axis].isStatic()) return Sight::Rank;
  return Sight::Sizes;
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

void inferShapesAsOrt(const Module& module, Intake& intake, const Node& op) {
  // ONNX has no rules for other domains, and those of a body would need its whole graph.
  if (op.results.empty() || !op.domain.empty() || !op.regions.empty()) return;
  const bool isOld = isTooOld(module, intake, op);
  if (!isOld && !mayKnowLess(module, intake, op)) return;
  std::vector<Type> inferred =
      isOld ? std::vector<Type>(op.results.size()) : inferredByOrt(module, intake, op);
  Intake::Entry& entry = intake.of(op.id);
  for (size_t i = 0; i < inferred.size(); ++i) {
    const Result& result = op.results[i];
    std::optional<Dims>& seen = entry.seenDims.emplace_back(std::move(inferred[i].dims));
    if (const Dims* declared =
            result.declared && result.declared->dims ? &*result.declared->dims : nullptr) {
      if (!seen || seen->size() != declared->size()) seen = Dims(declared->size(), Dim::unknown());
      for (size_t axis = 0; axis < declared->size(); ++axis)
        if ((*declared)[axis].isStatic()) (*seen)[axis] = (*declared)[axis];
    }
    entry.sight = std::max(entry.sight, sightOf(seen, result.type.dims));
  }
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
