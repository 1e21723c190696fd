#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/packed_columns.h"
#include "core/compiler/ops/scaled_form.h"

// ONNX Runtime's own ops on quantised tensors. Its kernels requantise in ways of their own, so they
// may be a step away from these definitions, and the judge allows that.

namespace irscope {
namespace {

Tensor applied(std::string_view op, std::vector<Tensor> operands, Attributes attributes = {}) {
  while (!operands.back()) operands.pop_back();
  return evaluate(makeOp(op, std::string(op), std::vector<Value>(operands.size()),
                         std::move(attributes)),
                  operands)
      .at(0);
}

/// As the float op between quantisers.
void evaluateScaled(EvalContext& c) {
  if (takesChannelsLast(c.node())) throw Unsupported(cat(c.node().op, " with its channels last"));
  const ScaledForm form(c.node());
  std::vector<Tensor> reals;
  reals.reserve(form.operands.size() + 1);
  for (const auto& [place, axis] : form.operands)
    reals.push_back(applied("DequantizeLinear",
                            {c.operand(place), c.optional(place + 1), c.optional(place + 2)},
                            {{"axis", axis}}));
  if (form.bias)
    reals.push_back(applied("DequantizeLinear",
                            {c.operand(*form.bias), biasScalesOf(c.operand(1), c.operand(4))},
                            {{"axis", int64_t{-1}}}));
  const Tensor result = applied(form.plain, reals, form.attributes);
  if (!c.has(form.resultScale)) return c.set(result);
  const size_t zero = form.resultScale + 1;
  c.set(applied("QuantizeLinear", {result, c.operand(form.resultScale),
                                   c.has(zero) ? c.operand(zero) : Tensor(c.dtype(), {})}));
}

void inferQLinearBinary(InferContext& c) { c.setDims(c.broadcast(c.dims(0), c.dims(3))); }

void inferQLinearWhere(InferContext& c) {
  c.setDtype(c.dtype(1));
  c.setDims(c.broadcast(c.dims(0), c.broadcast(c.dims(1), c.dims(4))));
}

/// Operands: the result's scale and zero point, then each part with its own.
void inferQLinearConcat(InferContext& c) {
  c.setDtype(c.dtype(2));
  Dims dims = c.dims(2);
  const size_t axis = normalizeAxis(c.attributes().integer("axis"), dims.size());
  for (size_t part = 5; part < c.operandCount(); part += 3) {
    const Dims next = c.dims(part, dims.size());
    for (size_t i = 0; i < dims.size(); ++i)
      dims[i] = i == axis ? dims[i] + next[i] : c.unify(dims[i], next[i], "its operands' sizes");
  }
  c.setDims(std::move(dims));
}

void inferQGemm(InferContext& c) {
  c.setDtype(c.has(8) ? c.dtype(8) : DType::F32);
  inferGemm(c, 3);
}

/// The weights are packed, so the attributes give their sizes.
void inferPackedMatMul(InferContext& c) {
  Dims dims = c.dims(0);
  if (dims.empty()) fail("it cannot multiply a scalar");
  dims.back() = c.attributes().integer("N");
  c.setDims(std::move(dims));
}

void evaluatePackedMatMul(EvalContext& c) {
  if (c.has(4)) throw Unsupported("MatMulNBits with g_idx");
  const PackedColumns packed(c.attributes(), c.operand(1), c.operand(2), c.optional(3));
  if (c.operand(0).shape().back() != packed.depth) fail("its first operand's last size is not K");
  std::vector<double> sums =
      multiplyMatrices(c.operand(0), transpose(packed.reals(), {1, 0}), c.shape());
  const std::vector<double> bias = c.has(5) ? c.broadcast(5).toDoubles() : std::vector<double>();
  for (size_t i = 0; i < bias.size(); ++i) sums[i] += bias[i];
  c.set(sums);
}

void inferGatherBlockQuantized(InferContext& c) {
  c.setDtype(c.dtype(2));
  Dims dims = c.dims(0);
  const size_t axis = normalizeAxis(c.attributes().integer("gather_axis"), dims.size());
  if (c.dtype(0) == DType::U8) {
    const int64_t bits = c.attributes().integer("bits", 4);
    if (bits != 2 && bits != 4 && bits != 8) fail("its bits are ", bits);
    dims.back() = dims.back() * (8 / bits);
  }
  dims.insert(dims.erase(dims.begin() + axis), c.dims(1).begin(), c.dims(1).end());
  c.setDims(std::move(dims));
}

/// Rows of a table whose blocks lie along them.
void evaluateGatherBlockQuantized(EvalContext& c) {
  const Tensor& table = c.operand(0);
  const int64_t bits = c.attributes().integer("bits", 4);
  const int64_t block = c.attributes().integer("block_size", 128);
  if (table.dtype() != DType::U8 || table.rank() != 2 ||
      c.attributes().integer("gather_axis") != 0 ||
      normalizeAxis(c.attributes().integer("quantize_axis", 1), 2) != 1 || c.operand(1).size() == 0)
    throw Unsupported("this form of GatherBlockQuantized");
  std::vector<int64_t> rows = c.operand(1).toInts();
  for (int64_t& row : rows) row = normalizeIndex(row, table.shape()[0]);
  const auto picked = [&](size_t operand) {
    const Tensor& all = c.operand(operand);
    return take(all.reshaped({table.shape()[0], all.size() / table.shape()[0]}), 0, rows);
  };
  const Attributes form{
      {"K", c.shape().back()}, {"N", std::ssize(rows)}, {"bits", bits}, {"block_size", block}};
  c.set(PackedColumns(form, picked(0), picked(2), c.has(3) ? picked(3) : Tensor())
            .reals()
            .castTo(c.dtype())
            .reshaped(c.shape()));
}

/// As LSTM, but with its weights transposed.
void inferDynamicQuantizeLstm(InferContext& c) {
  const Dims input = c.dims(0, 3);
  const Dims recurrence = c.dims(2, 3);
  const Dims last{recurrence[0], input[1], recurrence[1]};
  c.setDims({input[0], last[0], last[1], last[2]});
  c.setDims(last, 1);
  c.setDims(last, 2);
}

struct QLinearConvInAnyLayout {
  static void infer(InferContext& c) {
    c.setDtype(c.dtype(7));
    inferConv(c, 3);
  }
  static void expand(Expansion& e) {
    const bool isLast = takesChannelsLast(e.node());
    std::vector<Slot> operands{isLast ? channelsFirst(e, e.operand(0)) : e.operand(0)};
    for (size_t i = 1; i <= 8; ++i) operands.push_back(e.operand(i));
    const Slot image = e.apply("QLinearConv", operands, e.attributes());
    e.set(isLast ? channelsLast(e, image) : image);
  }
};

struct NhwcMaxPool {
  static void infer(InferContext& c) { inferPool(c); }
  static void expand(Expansion& e) {
    e.set(channelsLast(e, e.apply("MaxPool", {channelsFirst(e, e.operand(0))}, e.attributes())));
  }
};

/// `integers` are as MatMulInteger takes them.
Slot scaledProduct(Expansion& e, const std::vector<Slot>& integers, Slot leftScale, Slot rightScale,
                   Slot bias) {
  const Slot sums = e.apply("Cast", {e.apply("MatMulInteger", integers)},
                            {{"to", static_cast<int64_t>(DType::F32)}});
  return e.plus(e.apply("Mul", {sums, e.apply("Mul", {leftScale, rightScale})}), bias);
}

/// Operands: two factors, their scales, their zero points, and a bias.
struct MatMulIntegerToFloat {
  static void infer(InferContext& c) {
    c.setDtype(c.dtype(2));
    inferMatMul(c, 1);
  }
  static void expand(Expansion& e) {
    e.set(scaledProduct(e, {e.operand(0), e.operand(1), e.operand(4), e.operand(5)}, e.operand(2),
                        e.operand(3), e.operand(6)));
  }
};

/// Operands: a float factor, a quantised one with its scale and zero point, and a bias.
struct DynamicQuantizeMatMul {
  static void infer(InferContext& c) { inferMatMul(c, 1); }
  static void expand(Expansion& e) {
    const std::vector<Slot> left = e.applyForAll(3, "DynamicQuantizeLinear", {e.operand(0)});
    e.set(scaledProduct(e, {left[0], e.operand(1), left[2], e.operand(3)}, left[1], e.operand(2),
                        e.operand(4)));
  }
};

OpList scaledOps() {
  return {
      onScaledIntegers(defineFused<QLinearConvInAnyLayout>("com.microsoft.QLinearConv", 8),
                       {"Conv", 3, 8})
          .with(Family::Convolution, convolutionMacs),
      onScaledIntegers({"com.microsoft.QGemm", 6, inferQGemm, evaluateScaled}, {"Gemm", 3, 6})
          .with(Family::Matrix, matrixMacs),
      onScaledIntegers({"com.microsoft.QLinearAdd", 7, inferQLinearBinary, evaluateScaled}, {"Add"})
          .with(Family::Elementwise),
      onScaledIntegers({"com.microsoft.QLinearMul", 7, inferQLinearBinary, evaluateScaled}, {"Mul"})
          .with(Family::Elementwise),
      onScaledIntegers({"com.microsoft.QLinearWhere", 9, inferQLinearWhere}, {"Where"})
          .with(Family::Elementwise),
      onScaledIntegers({"com.microsoft.QLinearConcat", 5, inferQLinearConcat, evaluateScaled},
                       {"Concat"})
          .with(Family::Movement),
      onScaledIntegers({"com.microsoft.QLinearAveragePool", 2, inferPool, evaluateScaled},
                       {"AveragePool"})
          .with(Family::Pooling),
      onScaledIntegers(
          {"com.microsoft.QLinearGlobalAveragePool", 2, inferGlobalPool, evaluateScaled},
          {"GlobalAveragePool"})
          .with(Family::Pooling),
      onScaledIntegers({"com.microsoft.QLinearSoftmax", 2, inferSameShape, evaluateScaled},
                       {"Softmax"})
          .with(Family::Activation),
      onScaledIntegers({"com.microsoft.QLinearSigmoid", 2, inferSameShape, evaluateScaled},
                       {"Sigmoid"})
          .with(Family::Activation),
      onScaledIntegers({"com.microsoft.QLinearLeakyRelu", 2, inferSameShape, evaluateScaled},
                       {"LeakyRelu"})
          .with(Family::Activation),
  };
}

OpList quantizedLayerOps() {
  using enum Trait;
  const OpList products{
      OpDef{"com.microsoft.MatMulNBits", 3, inferPackedMatMul, evaluatePackedMatMul}.with(
          OnIntegers, LayerForm{"MatMul", 1, 5}),
      OpDef{"com.microsoft.MatMulBnb4", 3, inferPackedMatMul}.with(QuantisesUnseen),
      defineFused<MatMulIntegerToFloat>("com.microsoft.MatMulIntegerToFloat", 4)
          .with(LayerForm{"MatMul", 1, 6}),
      defineFused<DynamicQuantizeMatMul>("com.microsoft.DynamicQuantizeMatMul", 3)
          .with(LayerForm{"MatMul", 1, 4}),
  };
  const OpList unseen{
      OpDef{"com.microsoft.DynamicQuantizeLSTM", 3, inferDynamicQuantizeLstm}.with(Family::Matrix,
                                                                                   recurrentMacs),
      OpDef{"com.microsoft.GatherBlockQuantized", 3, inferGatherBlockQuantized,
            evaluateGatherBlockQuantized}
          .with(Family::Movement),
      OpDef{"com.microsoft.QMoE", 3, inferSameShape}.with(Family::Matrix),
  };
  return joined({
      scaledOps(),
      allWith(products, Family::Matrix, matrixMacs, Quantises),
      allWith(unseen, Quantises, QuantisesUnseen),
      {defineFused<NhwcMaxPool>("com.microsoft.NhwcMaxPool", 1)
           .with(Arithmetic::Exact, Family::Pooling, LayerForm{"MaxPool"}, Nhwc, KeepsScale)},
  });
}

const OpRegistration kQuantizedLayerOps{quantizedLayerOps};

}  // namespace
}  // namespace irscope
