#include <algorithm>

#include "core/compiler/codegen/select/selectors.h"
#include "core/compiler/ir/schedule.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// One for each of `count` channels; empty unless it is a constant of one or of so many elements.
template <typename Number>
std::vector<Number> perChannel(const PlanBuilder& builder, Value value, int64_t count) {
  if (!value) return std::vector<Number>(count);
  const Tensor data = builder.constant(value);
  if (!data || (data.size() != 1 && data.size() != count)) return {};
  std::vector<Number> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<Number>(data.at(i % data.size()));
  return values;
}

bool holdsBytes(const PlanBuilder& builder, Value value) { return isByte(builder.dtype(value)); }

bool selectScaledLayer(PlanBuilder& builder, const Node& op) {
  const Shape& input = builder.shape(op.operand(0));
  const Shape& weights = builder.shape(op.operand(3));
  const bool isProduct = op.is("QLinearMatMul");
  if (!builder.constant(op.operand(3)) || !holdsBytes(builder, op.operand(0)) ||
      !holdsBytes(builder, op.operand(3)) || !holdsBytes(builder, op.result()) ||
      (isProduct ? weights.size() != 2 : input.size() < 3 || input.size() > 5))
    return false;
  kernel::IntegerConvolution spec{.shapes = {input, weights, builder.shape(op.result())},
                                  .isProduct = isProduct};
  if (isProduct) {
    const int64_t rows = elementCount(input) / weights[0];
    spec.shapes = {
        Shape{1, weights[0], 1, rows}, {weights[1], weights[0], 1, 1}, {1, weights[1], 1, rows}};
  }
  spec.geometry = {resolveWindow(op.attributes, spatial(spec.shapes[0]), spatial(spec.shapes[1])),
                   op.attributes.integer("group", 1)};
  const int64_t channels = spec.shapes[1][0];
  std::array<float, 4> grids{};
  for (size_t index = 0; const size_t place : {1, 2, 6, 7}) {
    const auto value = op.operand(place) ? scalarConstant(builder, op.operand(place)) : 0;
    if (!value) return false;
    grids.at(index++) = *value;
  }
  spec.inputZero = static_cast<int32_t>(grids[1]);
  spec.resultZero = static_cast<int32_t>(grids[3]);
  spec.factors = perChannel<float>(builder, op.operand(4), channels);
  spec.weightZeros = perChannel<int32_t>(builder, op.operand(5), channels);
  spec.bias = perChannel<float>(builder, op.operand(8), channels);
  if (spec.factors.empty() || spec.weightZeros.empty() || spec.bias.empty()) return false;
  for (float& factor : spec.factors) factor = grids[0] * factor / grids[2];
  const MemoryLayout layout = isProduct ? MemoryLayout::RowMajor : MemoryLayout::ChannelsLast;
  std::vector inputs{builder.inLayout(op.operand(0), layout), builder.bufferOf(op.operand(3))};
  builder.add({&op, std::move(spec), std::move(inputs), {builder.allocate(op.result(), layout)}});
  return true;
}

void addRowMajor(PlanBuilder& builder, const Node& op, KernelSpec spec,
                 std::initializer_list<size_t> places) {
  Kernel kernel{&op, std::move(spec)};
  for (const size_t place : places)
    if (op.operand(place))
      kernel.inputs.push_back(builder.inLayout(op.operand(place), MemoryLayout::RowMajor));
  for (const Value result : valuesDefinedBy(op))
    kernel.outputs.push_back(builder.allocate(result, MemoryLayout::RowMajor));
  builder.add(std::move(kernel));
}

bool takesUnsignedBytes(const PlanBuilder& builder, const Node& op) {
  const Value zero = op.operand(2);
  return builder.dtype(op.operand(0)) == DType::U8 && builder.constant(op.operand(1)) &&
         holdsBytes(builder, op.operand(1)) &&
         (!zero || (builder.dtype(zero) == DType::U8 && elementCount(builder.shape(zero)) == 1));
}

bool selectIntegerProduct(PlanBuilder& builder, const Node& op) {
  const Shape& weights = builder.shape(op.operand(1));
  if (!takesUnsignedBytes(builder, op) || weights.size() != 2) return false;
  kernel::IntegerProduct spec{elementCount(builder.shape(op.operand(0))) / weights[0],
                              perChannel<int32_t>(builder, op.operand(3), weights[1])};
  if (spec.weightZeros.empty()) return false;
  addRowMajor(builder, op, std::move(spec), {0, 1, 2});
  return true;
}

bool selectIntegerConvolution(PlanBuilder& builder, const Node& op) {
  if (!takesUnsignedBytes(builder, op)) return false;
  const Shape& filter = builder.shape(op.operand(1));
  const int64_t groups = op.attributes.integer("group", 1);
  if (groups != 1 && (groups != filter[0] || filter[1] != 1)) return false;
  kernel::IntegerProduct spec{
      elementCount(builder.shape(op.result())) / filter[0],
      perChannel<int32_t>(builder, op.operand(3), filter[0]),
      resolveWindow(op.attributes, spatial(builder.shape(op.operand(0))), spatial(filter))};
  spec.isDepthwise = groups > 1;
  if (spec.weightZeros.empty()) return false;
  const Tensor weights = transpose(
      builder.constant(op.operand(1)).reshaped({filter[0], filter[1], extentOf(filter, 2)}),
      {2, 1, 0});
  std::vector inputs{builder.inLayout(op.operand(0), MemoryLayout::ChannelsLast),
                     builder.addConstant(weights.reshaped({extentOf(filter, 1), filter[0]}))};
  if (op.operand(2)) inputs.push_back(builder.bufferOf(op.operand(2)));
  builder.add({&op,
               std::move(spec),
               std::move(inputs),
               {builder.allocate(op.result(), MemoryLayout::ChannelsLast)}});
  return true;
}

bool selectPackedProduct(PlanBuilder& builder, const Node& op) try {
  const auto isKnown = [&](size_t place) {
    return !op.operand(place) || builder.constant(op.operand(place));
  };
  if (builder.dtype(op.operand(0)) != DType::F32 || op.operand(4) || !isKnown(1) || !isKnown(2) ||
      !isKnown(3))
    return false;
  const auto weights = std::make_shared<const PackedColumns>(
      op.attributes, builder.constant(op.operand(1)), builder.constant(op.operand(2)),
      builder.constant(op.operand(3)));
  const Shape& input = builder.shape(op.operand(0));
  if (weights->bits == 2 || weights->block % 16 != 0 || input.back() != weights->depth ||
      (op.operand(5) && (builder.dtype(op.operand(5)) != DType::F32 ||
                         builder.shape(op.operand(5)) != Shape{weights->columns})))
    return false;
  addRowMajor(builder, op, kernel::PackedProduct{elementCount(input) / input.back(), weights},
              {0, 1, 5});
  return true;
} catch (const Unsupported&) {
  return false;
}

}  // namespace

bool selectQuantised(PlanBuilder& builder, const Node& op) {
  const auto isEmpty = [&](Value value) {
    return value && elementCount(builder.shape(value)) == 0;
  };
  if (!hasTrait(op, Trait::Quantises) || valuesDefinedBy(op).size() != op.results.size() ||
      std::ranges::any_of(op.operands, isEmpty) || isEmpty(op.result()))
    return false;
  if (op.is("QLinearConv") || op.is("QLinearMatMul")) return selectScaledLayer(builder, op);
  if (op.is("ConvInteger")) return selectIntegerConvolution(builder, op);
  if (op.is("MatMulInteger")) return selectIntegerProduct(builder, op);
  if (op.def->name == "com.microsoft.MatMulNBits") return selectPackedProduct(builder, op);
  if (!op.is("DynamicQuantizeLinear") || op.results.size() != 3 ||
      builder.dtype(op.operand(0)) != DType::F32)
    return false;
  addRowMajor(builder, op, kernel::DynamicQuantisation{}, {0});
  return true;
}

}  // namespace irscope
