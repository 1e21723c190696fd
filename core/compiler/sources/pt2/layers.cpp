#include <cmath>

#include "core/compiler/ops/macs.h"
#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Products, attention, normalisations and quantisers.

namespace irscope::pt2 {
namespace {

using namespace phrases;

Value linear(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  const Value weights = c.value("weight");
  const Value bias = c.value("bias");
  if (d.rank(x) == 2 && d.rank(weights) == 2)
    return d.op("Gemm", {x, weights, bias}, {{"transB", int64_t{1}}});
  const Value result = d.op("MatMul", {x, swapAxes(d, weights, 0, -1)});
  return bias ? d.op("Add", {result, bias}) : result;
}

Value matrixProduct(Call& c) { return c.d.op("MatMul", {c.self(), c.d.root().operand(1)}); }

/// With a beta of 0, even a NaN in `self` has no effect.
Value addedProduct(Call& c) {
  Draft& d = c.d;
  const double alpha = c.real("alpha", 1);
  const double beta = c.real("beta", 1);
  if (c.has("mat1"))
    return d.op("Gemm", {c.value("mat1"), c.value("mat2"), beta == 0 ? Value{} : c.self()},
                {{"alpha", alpha}, {"beta", beta}});
  const auto times = [&](Value x, double factor) {
    return factor == 1 ? x : d.op("Mul", {x, d.like(x, factor)});
  };
  const Value result = times(d.op("MatMul", {c.value("batch1"), c.value("batch2")}), alpha);
  return beta == 0 ? result : d.op("Add", {result, times(c.self(), beta)});
}

Value forEachQueryHead(Draft& d, Value x, int64_t heads) {
  const int64_t own = d.extent(x, -3);
  if (own == heads || own == 0) return x;
  const Value spread = filled(d, d.ints({heads / own, 1, 1}), unsqueeze(d, x, {-3}));
  return reshape(
      d, spread,
      listOf(d, {sizesOf(d, x, 0, d.rank(x) - 3), d.ints({heads}), sizesOf(d, x, d.rank(x) - 2)}));
}

/// In the steps of PyTorch's own ONNX export, so that the two pair.
Value attention(Call& c) {
  Draft& d = c.d;
  if (c.real("dropout_p", 0) != 0) decline(kDropsAtRandom);
  const Value query = c.value("query");
  Value key = c.value("key");
  Value value = c.value("value");
  if (c.flag("enable_gqa")) {
    key = forEachQueryHead(d, key, d.extent(query, -3));
    value = forEachQueryHead(d, value, d.extent(query, -3));
  }
  const double scale = c.has("scale") ? c.real("scale", 1) : 1 / std::sqrt(d.extent(query, -1));
  const double root = std::sqrt(std::abs(scale));
  Value scores = d.op("MatMul", {d.op("Mul", {query, d.like(query, std::copysign(root, scale))}),
                                 d.op("Mul", {swapAxes(d, key, -1, -2), d.like(query, root)})});
  Value mask = c.value("attn_mask");
  if (c.flag("is_causal")) {
    const Value all = filled(d, listOf(d, {sizeOf(d, query, -2), sizeOf(d, key, -2)}),
                             d.constant(Tensor::scalar(DType::Bool, 1)));
    mask = d.op("Trilu", {all}, {{"upper", int64_t{0}}});
  }
  if (mask && d.dtype(mask) == DType::Bool)
    mask = d.op("Where", {mask, d.like(query, 0), d.like(query, -INFINITY)});
  if (mask) scores = d.op("Add", {scores, cast(d, mask, d.dtype(scores))});
  Value shares = d.op("Softmax", {scores}, {{"axis", int64_t{-1}}});
  // A row that is all masked gives zeros.
  if (c.has("attn_mask"))
    shares = d.op("Where", {d.op("IsNaN", {shares}), d.like(shares, 0), shares});
  return d.op("MatMul", {shares, value});
}

std::optional<Dim> attentionMacs(const Node& /*node*/, const OperandDims& operands,
                                 const Dims& result) {
  if (!operands(1) || operands(1)->size() < 2) return std::nullopt;
  return (product(*operands(0)) + product(result)) * operands(1)->end()[-2];
}

/// An argument, or else so many of a number.
Value orAll(Call& c, std::string_view name, double number, Value sizes) {
  const DType dtype = c.d.dtype(c.self());
  return c.has(name) ? c.as(name, dtype) : filled(c.d, sizes, c.d.like(c.self(), number));
}

Value perChannel(Call& c, std::string_view name, double number) {
  return orAll(c, name, number, sizeOf(c.d, c.self(), 1));
}

/// By the batch's own statistics, or else by those that it is given.
Value batchNormalised(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  Value mean = c.promoted("running_mean");
  Value variance = c.promoted("running_var");
  if (c.flag("training") || !mean) {
    Shape axes = firstAxes(d.rank(x));
    std::erase(axes, 1);
    const Value centred = d.op("Sub", {x, reduce(d, "ReduceMean", x, axes, true)});
    mean = reduce(d, "ReduceMean", x, axes, false);
    variance = reduce(d, "ReduceMean", d.op("Mul", {centred, centred}), axes, false);
  }
  return d.op("BatchNormalization",
              {x, perChannel(c, "weight", 1), perChannel(c, "bias", 0), mean, variance},
              {{"epsilon", c.real("eps", 1e-5)}});
}

Value instanceNormalised(Call& c) {
  if (!c.flag("use_input_stats")) return batchNormalised(c);
  return c.d.op("InstanceNormalization",
                {c.self(), perChannel(c, "weight", 1), perChannel(c, "bias", 0)},
                {{"epsilon", c.real("eps", 1e-5)}});
}

/// As PyTorch exports it, which every runtime takes.
Value groupNormalised(Call& c) {
  Draft& d = c.d;
  const Value x = c.self();
  const Value groups = d.ints({c.integer(c.has("group") ? "group" : "num_groups")});
  const Value normalised = d.op("InstanceNormalization",
                                {reshape(d, x, listOf(d, {sizeOf(d, x, 0), groups, d.ints({-1})})),
                                 filled(d, groups, d.like(x, 1)), filled(d, groups, d.like(x, 0))},
                                {{"epsilon", c.real("eps", 1e-5)}});
  Value y = reshape(d, normalised, sizesOf(d, x));
  Shape channels(std::max<int64_t>(d.rank(x) - 1, 1), 1);
  channels[0] = -1;
  if (c.has("weight")) y = d.op("Mul", {y, reshape(d, c.promoted("weight"), d.ints(channels))});
  return c.has("bias") ? d.op("Add", {y, reshape(d, c.promoted("bias"), d.ints(channels))}) : y;
}

Value normalisedOverLastAxes(Call& c, std::string_view kind, double usualEpsilon) {
  const Value sizes = c.list("normalized_shape");
  return c.d.op(kind, {c.self(), orAll(c, "weight", 1, sizes), c.promoted("bias")},
                {{"axis", -c.d.extent(sizes, 0)}, {"epsilon", c.real("eps", usualEpsilon)}});
}

Value weightNormalised(Call& c) {
  Draft& d = c.d;
  const Value direction = c.value("v");
  Shape axes = firstAxes(d.rank(direction));
  std::erase(axes, c.integer("dim"));
  return d.op("Mul", {direction,
                      d.op("Div", {c.value("g"), reduce(d, "ReduceL2", direction, axes, true)})});
}

OpConversion softmax(std::string_view kind, bool isSafe = false) {
  return asCall("", kind, [=](Call& c) {
    const Value y = c.d.op(kind, {c.promoted("self")}, {{"axis", c.axis("dim")}});
    return isSafe ? c.d.op("Where", {c.d.op("IsNaN", {y}), c.d.like(y, 0), y}) : y;
  });
}

/// Of PyTorch's own quantisation. Its limits may be narrower than its type's.
OpConversion quantiser(std::string name, std::string_view kind) {
  return asCall(std::move(name), kind, [kind](Call& c) {
    Draft& d = c.d;
    const bool quantises = kind == "QuantizeLinear";
    const DType stored = quantises ? c.resultType() : d.dtype(c.self());
    const Value scale = c.as(c.has("scales") ? "scales" : "scale", DType::F32);
    const Value zero = c.as(c.has("zero_points") ? "zero_points" : "zero_point", stored);
    if (quantises && !zero) decline("it has no zero point");
    const Value y = d.op(kind, {quantises ? c.as("input", DType::F32) : c.self(), scale, zero},
                         c.has("axis") ? Attributes{{"axis", c.integer("axis")}} : Attributes{});
    const double low = c.real("quant_min", 0);
    const double high = c.real("quant_max", 0);
    return quantises && high - low + 1 < std::ldexp(1, bitWidth(stored)) ? clip(d, y, low, high)
                                                                         : y;
  });
}

}  // namespace

OpConversions layerConversions() {
  OpConversions all{
      asCall("linear", "MatMul", linear, matrixMacs),
      asCall("addmm", "Gemm", addedProduct, denseMacs),
      asCall("baddbmm", "MatMul", addedProduct, denseMacs),
      asCall("outer", "Mul",
             [](Call& c) {
               return c.d.op("Mul", {unsqueeze(c.d, c.promoted("self"), {1}), c.promoted("vec2")});
             }),
      asCall("einsum", "Einsum",
             [](Call& c) {
               return c.d.op("Einsum", c.values("tensors"), {{"equation", c.text("equation")}});
             }),
      asCall("instance_norm", "InstanceNormalization", instanceNormalised),
      asCall("rms_norm", "RMSNormalization",
             [](Call& c) {
               return normalisedOverLastAxes(c, "RMSNormalization",
                                             c.resultType() == DType::F64 ? 0x1p-52 : 0x1p-23);
             }),
      asCall("_weight_norm", "ReduceL2", weightNormalised),
      quantiser("quantized_decomposed.quantize_per_tensor", "QuantizeLinear"),
      quantiser("quantized_decomposed.quantize_per_channel", "QuantizeLinear"),
      quantiser("quantized_decomposed.dequantize_per_tensor", "DequantizeLinear"),
      quantiser("quantized_decomposed.dequantize_per_channel", "DequantizeLinear"),
  };
  addAs(all, {"matmul", "mm", "bmm", "mv", "dot"}, asCall("", "MatMul", matrixProduct, matrixMacs));
  addAs(all, {"scaled_dot_product_attention", "_scaled_dot_product_flash_attention_for_cpu"},
        asCall("", "MatMul", attention, attentionMacs));
  addAs(all, {"batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training"},
        asCall("", "BatchNormalization", batchNormalised));
  addAs(all, {"group_norm", "native_group_norm"},
        asCall("", "InstanceNormalization", groupNormalised));
  addAs(all, {"layer_norm", "native_layer_norm"}, asCall("", "LayerNormalization", [](Call& c) {
          return normalisedOverLastAxes(c, "LayerNormalization", 1e-5);
        }));
  addAs(all, {"softmax", "_softmax"}, softmax("Softmax"));
  addAs(all, {"_safe_softmax"}, softmax("Softmax", true));
  addAs(all, {"log_softmax", "_log_softmax"}, softmax("LogSoftmax"));
  return all;
}

}  // namespace irscope::pt2
