#include <algorithm>
#include <cmath>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

/// The `output_dtype` attribute, where the node has one.
DType requestedDtype(const InferContext& c, DType fallback) {
  const int64_t code = c.attributes().integer("output_dtype");
  return code != 0 ? dtypeFromOnnx(code) : fallback;
}

/// A scale or a zero point for each element of `shape`. It is given for the whole tensor, for each
/// index on `axis`, or with `block` for each run of so many indices.
std::vector<double> perElement(const Tensor& given, const Shape& shape, int64_t axis,
                               int64_t block = 0) {
  if (given.size() <= 1) {
    std::vector<double> same(elementCount(shape), given.size() == 1 ? given.at(0) : 0);
    return same;
  }
  const size_t along = normalizeAxis(axis, shape.size());
  Tensor values = given.castTo(DType::F64);
  if (block > 0) {
    Shape blocks = shape;
    blocks[along] = ceilDiv(shape[along], block).value();
    if (given.shape() != blocks) fail("it needs ", toString(blocks), " scales and zero points");
    std::vector<int64_t> indices(shape[along]);
    for (int64_t i = 0; i < shape[along]; ++i) indices[i] = i / block;
    values = take(values, along, indices);
  } else if (given.rank() == 1) {
    Shape spread(shape.size() - along, 1);
    spread[0] = given.size();
    values = values.reshaped(spread);
  }
  return broadcastTo(values, shape).toDoubles();
}

std::vector<double> quantizationParameter(const EvalContext& c, size_t operand) {
  return perElement(c.optional(operand), c.shape(), c.attributes().integer("axis", 1),
                    c.attributes().integer("block_size"));
}

/// Rounds values that are already scaled, moves them by their zero points, and saturates.
Tensor quantized(std::vector<double> values, const std::vector<double>& zeros, DType dtype,
                 const Shape& shape, bool saturates = true) {
  if (isLowBitFloat(dtype)) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += zeros[i];
    return encodeLowBit(dtype, shape, values, {.saturates = saturates});
  }
  const bool isSigned = isSignedInteger(dtype);
  const double count = std::ldexp(1, bitWidth(dtype));
  const double lowest = isSigned ? -count / 2 : 0;
  for (size_t i = 0; i < values.size(); ++i)
    values[i] =
        std::min(std::max(lowest, std::nearbyint(values[i]) + zeros[i]), lowest + count - 1);
  return Tensor::fromDoubles(dtype, shape, values);
}

struct QuantizeLinear {
  static void infer(InferContext& c) {
    c.setDtype(c.has(2) ? c.dtype(2) : requestedDtype(c, DType::U8));
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    std::vector<double> values = c.operand(0).toDoubles();
    const std::vector<double> scales = quantizationParameter(c, 1);
    for (size_t i = 0; i < values.size(); ++i) values[i] /= scales[i];
    // The precision of the division decides which way a tie goes.
    DType precision = dtypeFromOnnx(c.attributes().integer("precision"));
    if (!isFloat(precision))
      precision = isFloat(c.operand(1).dtype()) ? c.operand(1).dtype() : DType::F32;
    c.set(quantized(Tensor::fromDoubles(precision, c.shape(), values).toDoubles(),
                    quantizationParameter(c, 2), c.dtype(), c.shape(),
                    c.attributes().integer("saturate", 1) != 0));
  }
};

struct DequantizeLinear {
  static void infer(InferContext& c) {
    c.setDtype(requestedDtype(c, c.dtype(1)));
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    std::vector<double> values = c.operand(0).toDoubles();
    const std::vector<double> scales = quantizationParameter(c, 1);
    const std::vector<double> zeros = quantizationParameter(c, 2);
    for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - zeros[i]) * scales[i];
    c.set(values);
  }
};

struct DynamicQuantizeLinear {
  static void infer(InferContext& c) {
    c.setDtype(DType::U8);
    c.setType(Type::tensor(DType::F32, {}), 1);
    c.setType(Type::tensor(DType::U8, {}), 2);
    inferSameShape(c);
  }
  /// In float, like the op's function body, which however divides by zero when all values are 0.
  static void evaluate(EvalContext& c) {
    std::vector<double> values = c.operand(0).toDoubles();
    float low = 0;
    float high = 0;
    for (const double value : values) {
      low = std::min(low, static_cast<float>(value));
      high = std::max(high, static_cast<float>(value));
    }
    const float scale = high == low ? 1 : (high - low) / 255;
    const double zero = std::nearbyint(std::min(-low / scale, 255.0F));
    for (double& value : values) value = static_cast<float>(value) / scale;
    c.set(quantized(values, std::vector(values.size(), zero), DType::U8, c.shape()));
    c.set(std::vector<double>{scale}, 1);
    c.set(std::vector{zero}, 2);
  }
};

/// An operand less its zero point. Sums of products of these are exact in double.
Tensor centred(const EvalContext& c, size_t operand, size_t zeroPoint, int64_t axis) {
  const Shape& shape = c.operand(operand).shape();
  std::vector<double> values = c.operand(operand).toDoubles();
  const std::vector<double> zeros = perElement(c.optional(zeroPoint), shape, axis);
  for (size_t i = 0; i < values.size(); ++i) values[i] -= zeros[i];
  return Tensor::fromDoubles(DType::F64, shape, values);
}

/// Turns the sums of a QLinear op into its result. The axes are those of the result along which the
/// scales of its two factors may vary. In float, as in ONNX Runtime, for ties to go the same way.
void requantize(EvalContext& c, std::vector<double> sums, int64_t leftAxis, int64_t rightAxis) {
  const Shape shape = c.shape();
  const std::vector<double> left = perElement(c.operand(1), shape, leftAxis);
  const std::vector<double> right = perElement(c.operand(4), shape, rightAxis);
  const std::vector<double> own = perElement(c.operand(6), shape, leftAxis);
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = static_cast<float>(sums[i]) *
              (static_cast<float>(left[i] * right[i]) / static_cast<float>(own[i]));
  c.set(quantized(std::move(sums), perElement(c.operand(7), shape, leftAxis), c.dtype(), shape));
}

/// Operands: a, its scale and zero point, b, its scale and zero point, and those of the result.
template <void (*Rule)(InferContext&, size_t)>
void inferQLinear(InferContext& c) {
  c.setDtype(c.dtype(7));
  Rule(c, 3);
}

void evaluateQLinearConv(EvalContext& c) {
  requantize(
      c,
      convolve(centred(c, 0, 2, 1), centred(c, 3, 5, 0), c.optional(8), c.attributes(), c.shape()),
      1, 1);
}

void evaluateQLinearMatMul(EvalContext& c) {
  requantize(c, multiplyMatrices(centred(c, 0, 2, -2), centred(c, 3, 5, -1), c.shape()), -2, -1);
}

template <void (*Rule)(InferContext&, size_t)>
void inferInteger(InferContext& c) {
  c.setDtype(DType::I32);
  Rule(c, 1);
}

void evaluateConvInteger(EvalContext& c) {
  c.set(convolve(centred(c, 0, 2, 1), centred(c, 1, 3, 0), {}, c.attributes(), c.shape()));
}

void evaluateMatMulInteger(EvalContext& c) {
  c.set(multiplyMatrices(centred(c, 0, 2, -2), centred(c, 1, 3, -1), c.shape()));
}

OpList quantizationOps() {
  using enum Trait;
  const OpList quantisers{
      define<QuantizeLinear>("QuantizeLinear", 2).with(Quantises, TakesLowBits),
      define<DequantizeLinear>("DequantizeLinear", 2).with(TakesLowBits),
      define<DynamicQuantizeLinear>("DynamicQuantizeLinear", 1).with(Quantises),
      OpDef{"com.microsoft.QuantizeLinear", 2, QuantizeLinear::infer}.with(Quantises),
      {"com.microsoft.DequantizeLinear", 2, DequantizeLinear::infer},
  };
  const OpList layers{
      onScaledIntegers({"QLinearConv", 8, inferQLinear<inferConv>, evaluateQLinearConv},
                       {"Conv", 3, 8})
          .with(Family::Convolution, convolutionMacs, HasNhwcForm),
      onScaledIntegers({"QLinearMatMul", 8, inferQLinear<inferMatMul>, evaluateQLinearMatMul},
                       {"MatMul", 3})
          .with(Family::Matrix, matrixMacs),
      OpDef{"ConvInteger", 2, inferInteger<inferConv>, evaluateConvInteger}.with(
          Family::Convolution, convolutionMacs, OnIntegers, Quantises, HasNhwcForm),
      OpDef{"MatMulInteger", 2, inferInteger<inferMatMul>, evaluateMatMulInteger}.with(
          Family::Matrix, matrixMacs, OnIntegers, Quantises),
  };
  return joined({allWith(quantisers, Family::Quantization, Quantiser), layers});
}

const OpRegistration kQuantizationOps{quantizationOps};

}  // namespace
}  // namespace irscope
