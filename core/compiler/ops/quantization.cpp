#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

/// The `output_dtype` attribute, where the node has one.
DType requestedDtype(const InferContext& c, DType fallback) {
  const int64_t code = c.attributes().integer("output_dtype");
  return code != 0 ? dtypeFromOnnx(code) : fallback;
}

void inferQuantize(InferContext& c) {
  c.setDtype(c.has(2) ? c.dtype(2) : requestedDtype(c, DType::U8));
  inferSameShape(c);
}

void inferDequantize(InferContext& c) {
  c.setDtype(requestedDtype(c, c.dtype(1)));
  inferSameShape(c);
}

void inferDynamicQuantize(InferContext& c) {
  c.setDtype(DType::U8);
  c.setType(Type::tensor(DType::F32, {}), 1);
  c.setType(Type::tensor(DType::U8, {}), 2);
  inferSameShape(c);
}

/// Operands: a, its scale and zero point, b, its scale and zero point, and those of the result.
template <void (*Rule)(InferContext&, size_t)>
void inferQLinear(InferContext& c) {
  c.setDtype(c.dtype(7));
  Rule(c, 3);
}

template <void (*Rule)(InferContext&, size_t)>
void inferInteger(InferContext& c) {
  c.setDtype(DType::I32);
  Rule(c, 1);
}

void inferQLinearBinary(InferContext& c) { c.setDims(c.broadcast(c.dims(0), c.dims(3))); }

void inferMatMulNBits(InferContext& c) {
  Dims dims = c.dims(0);
  if (dims.empty()) fail("it cannot multiply a scalar");
  dims.back() = c.attributes().integer("N");
  c.setDims(std::move(dims));
}

}  // namespace

OpList quantizationOps() {
  return {
      {"QuantizeLinear", 2, inferQuantize},
      {"DequantizeLinear", 2, inferDequantize},
      {"DynamicQuantizeLinear", 1, inferDynamicQuantize},
      {"QLinearConv", 8, inferQLinear<inferConv>},
      {"QLinearMatMul", 8, inferQLinear<inferMatMul>},
      {"ConvInteger", 2, inferInteger<inferConv>},
      {"MatMulInteger", 2, inferInteger<inferMatMul>},
      {"com.microsoft.QuantizeLinear", 2, inferQuantize},
      {"com.microsoft.DequantizeLinear", 2, inferDequantize},
      {"com.microsoft.QLinearAdd", 2, inferQLinearBinary},
      {"com.microsoft.QLinearMul", 2, inferQLinearBinary},
      {"com.microsoft.QLinearAveragePool", 2, inferPool},
      {"com.microsoft.QLinearGlobalAveragePool", 2, inferGlobalPool},
      {"com.microsoft.QLinearSoftmax", 2, inferSameShape},
      {"com.microsoft.QLinearSigmoid", 2, inferSameShape},
      {"com.microsoft.QLinearLeakyRelu", 2, inferSameShape},
      {"com.microsoft.MatMulNBits", 3, inferMatMulNBits},
  };
}

}  // namespace irscope
