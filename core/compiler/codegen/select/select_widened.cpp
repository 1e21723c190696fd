#include "core/compiler/codegen/select/selectors.h"

namespace irscope {
namespace {

/// Binds the value to a copy of its buffer in another float type.
void convert(PlanBuilder& builder, Value value, DType dtype) {
  if (const Tensor constant = builder.constant(value)) {
    builder.bind(value, builder.addConstant(constant.castTo(dtype)));
    return;
  }
  const BufferId source = builder.bufferOf(value);
  const MemoryLayout layout = builder.layoutOf(value);
  LoopNest nest{simplified({{elementCount(builder.shape(value))}, {{0, {1}}, {0, {1}}}}),
                {{{builder.dtype(value)}, {dtype}}, {{ScalarOp::Load, {0}}}}};
  if (dtype == DType::BF16) {
    nest.body.instructions.push_back({ScalarOp::RoundToBFloat, {0}});
    nest.body.result = 1;
  }
  builder.declare(value, dtype, builder.shape(value));
  builder.add({nullptr, nest, {source}, {builder.allocate(value, layout)}});
}

}  // namespace

bool selectWidened(PlanBuilder& builder, const Node& op) {
  const Value result = op.result();
  const DType dtype = builder.dtype(result);
  if (!isPrimitive(op) || (dtype != DType::F16 && dtype != DType::BF16)) return false;
  std::vector<Binding> narrow;
  for (const Value operand : op.operands) {
    if (!operand || builder.dtype(operand) != dtype) continue;
    if (readsAsHalves(builder, op, operand)) continue;
    narrow.push_back({operand, builder.bufferOf(operand)});
    convert(builder, operand, DType::F32);
  }
  builder.declare(result, DType::F32, builder.shape(result));
  const bool selected = selectPrimitive(builder, op, {});
  if (selected) {
    convert(builder, result, dtype);
  } else {
    builder.declare(result, dtype, builder.shape(result));
  }
  for (const auto& [operand, buffer] : narrow) builder.bind(operand, buffer);
  return selected;
}

}  // namespace irscope
