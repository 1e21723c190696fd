#include "core/compiler/codegen/selectors.h"

namespace irscope {
namespace {

/// Binds the value to a copy of its buffer in another float type.
void convert(PlanBuilder& builder, const Node& op, Value value, DType dtype) {
  if (const Tensor constant = builder.constant(value)) {
    builder.bind(value, builder.addConstant(constant.castTo(dtype)));
    return;
  }
  const BufferId source = builder.bufferOf(value);
  const Layout layout = builder.layoutOf(value);
  const LoopNest nest{simplified({{elementCount(builder.shape(value))}, {{0, {1}}, {0, {1}}}}),
                      {{{builder.dtype(value)}, {dtype}}, {{ScalarOp::Load, {0}}}}};
  builder.declare(value, dtype, builder.shape(value));
  builder.add({&op, nest, {source}, {builder.allocate(value, layout)}});
}

}  // namespace

bool selectWidened(PlanBuilder& builder, const Node& op) {
  const Value result = op.result();
  if (!isPrimitive(op) || builder.dtype(result) != DType::F16) return false;
  std::vector<Binding> narrow;
  for (const Value operand : op.operands) {
    if (!operand || builder.dtype(operand) != DType::F16) continue;
    narrow.push_back({operand, builder.bufferOf(operand)});
    convert(builder, op, operand, DType::F32);
  }
  builder.declare(result, DType::F32, builder.shape(result));
  const bool selected = selectPrimitive(builder, op, {});
  if (selected) {
    convert(builder, op, result, DType::F16);
  } else {
    builder.declare(result, DType::F16, builder.shape(result));
  }
  for (const auto& [operand, buffer] : narrow) builder.bind(operand, buffer);
  return selected;
}

}  // namespace irscope
