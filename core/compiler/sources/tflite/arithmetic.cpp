#include <algorithm>

#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/layer.h"

// Elementwise ops, and reductions.

namespace irscope::tflite {
namespace {

using Unary = std::function<Value(Layer&, Value)>;
using Binary = std::function<Value(Draft&, Value, Value)>;

OpConversion unary(std::string name, std::string_view kind, Unary apply = {}) {
  return asLayer(std::move(name), kind, [kind, apply = std::move(apply)](Layer& layer) {
    layer.turnIfFree();
    const Value x = layer.real(0);
    layer.finish(apply ? apply(layer, x) : layer.d.op(kind, {x}));
  });
}

OpConversion clipped(std::string name, double low, double high) {
  return unary(std::move(name), "Clip",
               [=](Layer& layer, Value x) { return phrases::clip(layer.d, x, low, high); });
}

OpConversion binary(std::string name, std::string_view kind, Binary apply = {}) {
  return asLayer(std::move(name), kind, [kind, apply = std::move(apply)](Layer& layer) {
    layer.turnIfFree(0, 2);
    const Value a = layer.real(0);
    const Value b = layer.real(1);
    layer.finish(apply ? apply(layer.d, a, b) : layer.d.op(kind, {a, b}));
  });
}

OpConversion extreme(std::string name, std::string_view kind) {
  return asLayer(std::move(name), kind, [kind](Layer& layer) {
    layer.turnIfFree(0, 2);
    layer.finish(layer.d.op(kind, {layer.copied(0), layer.copied(1)}));
  });
}

void addAll(Layer& layer) {
  Value sum = layer.real(0);
  for (size_t i = 1; i < layer.operandCount(); ++i) sum = layer.d.op("Add", {sum, layer.real(i)});
  layer.finish(sum);
}

/// The older op takes a list of conditions for the first axis.
void selectElements(Layer& layer) {
  Draft& d = layer.d;
  Value condition = layer.stored(0);
  if (d.root().op == "SELECT" && d.rank(condition) == 1)
    condition = phrases::unsqueeze(d, condition, axesBetween(1, d.rank(layer.stored(1))));
  layer.finish(phrases::choose(d, condition, layer.copied(1), layer.copied(2)));
}

void castStored(Layer& layer) {
  if (layer.isComplex(0) || !isNumeric(layer.resultType())) decline("it works on complex numbers");
  layer.d.set(phrases::cast(layer.d, layer.stored(0), layer.resultType()));
}

/// Weights that it widens stay as they are, for their layer to turn.
void dequantiseStored(Layer& layer) {
  if (!layer.gridOf(0)) return castStored(layer);
  layer.turnIfFree();
  layer.finish(layer.real(0));
}

OpConversion reduction(std::string name, std::string_view kind, bool isOfTruth = false) {
  return asLayer(std::move(name), kind, [=](Layer& layer) {
    Shape axes = layer.d.knownInts(layer.stored(1), "axes");
    const bool keepsAxes = layer.options().integer("keep_dims") != 0;
    const auto has = [&](int64_t wanted) {
      return std::ranges::any_of(axes, [&](int64_t axis) { return layer.axis(0, axis) == wanted; });
    };
    // What is left of an image must be in the same order in both layouts.
    if (keepsAxes || has(3) || (has(1) && has(2))) layer.turnIfFree();
    for (int64_t& axis : axes) axis = layer.axis(0, axis);
    layer.finish((isOfTruth ? phrases::reduceTruth : phrases::reduce)(layer.d, kind, layer.real(0),
                                                                      axes, keepsAxes));
  });
}

OpConversion indexOfExtreme(std::string name, std::string_view kind) {
  return asLayer(std::move(name), kind, [kind](Layer& layer) {
    const int64_t axis = layer.setting(1, "axes");
    if (layer.axis(0, axis) == 3) layer.turnIfFree();
    layer.finish(layer.d.op(kind, {layer.real(0)},
                            {{"axis", layer.axis(0, axis)}, {"keepdims", int64_t{0}}}));
  });
}

void cumulativeSum(Layer& layer) {
  const Attributes& options = layer.options();
  layer.finish(layer.d.op(
      "CumSum", {layer.real(0), layer.d.integer(layer.setting(1, "axes"))},
      {{"exclusive", options.integer("exclusive")}, {"reverse", options.integer("reverse")}}));
}

void largestElements(Layer& layer) {
  Draft& d = layer.d;
  const Values found = d.ops(2, "TopK", {layer.copied(0), phrases::listOf(d, {layer.stored(1)})});
  layer.finish(found[0]);
  layer.finish(found[1], 1);
}

/// It pads its lists with zeros to their greatest length.
void suppressBoxes(Layer& layer) {
  using namespace phrases;
  Draft& d = layer.d;
  const bool hasScores = d.root().op.ends_with('5');
  if (hasScores &&
      (!d.data(layer.stored(5)) || d.data(layer.stored(5))->toDoubles() != std::vector{0.0}))
    decline("it suppresses softly");
  const Value most = listOf(d, {layer.stored(2)});
  const auto asList = [&](size_t operand) { return reshape(d, layer.real(operand), d.ints({1})); };
  const Value found =
      d.op("NonMaxSuppression", {unsqueeze(d, layer.real(0), {0}),
                                 unsqueeze(d, layer.real(1), {0, 1}), most, asList(3), asList(4)});
  const Value chosen = pick(d, found, 1, d.integer(2));
  const auto padded = [&](Value list) {
    return reshape(
        d, slice(d, concat(d, {list, filled(d, most, d.like(list, 0))}, 0), 0, d.ints({0}), most),
        most);
  };
  layer.finish(padded(chosen));
  if (hasScores) layer.finish(padded(d.op("Gather", {layer.real(1), chosen})), 1);
  layer.finish(d.op("Size", {chosen}), hasScores ? 2 : 1);
}

/// A complex tensor becomes one of reals, with a last axis of 2.
void fourierOfReals(Layer& layer) {
  using namespace phrases;
  Draft& d = layer.d;
  const Shape lengths = d.knownInts(layer.stored(1), "lengths");
  if (lengths.size() != 2) fail("it needs two lengths");
  const int64_t rank = d.rank(layer.stored(0));
  const Value x = unsqueeze(d, layer.real(0), {rank});
  Value spectrum =
      d.op("DFT", {x, d.integer(lengths[1]), d.integer(rank - 1)}, {{"onesided", int64_t{1}}});
  if (lengths[0] != 1 || d.extent(x, rank - 2) != 1)
    spectrum = d.op("DFT", {spectrum, d.integer(lengths[0]), d.integer(rank - 2)});
  d.set(spectrum);
}

OpConversion ofComplex(std::string name, std::string_view kind, int64_t part = 0) {
  return asLayer(std::move(name), kind, [=](Layer& layer) {
    Draft& d = layer.d;
    const Value pairs = layer.stored(0);
    if (!isFloat(d.dtype(pairs))) decline("its complex operand is not from a Fourier transform");
    layer.finish(kind == "Gather" ? phrases::pick(d, pairs, -1, d.integer(part))
                                  : phrases::reduce(d, kind, pairs, {-1}, false));
  });
}

OpConversions unaryConversions() {
  return {
      unary("ABS", "Abs"),
      unary("CEIL", "Ceil"),
      unary("COS", "Cos"),
      unary("ELU", "Elu"),
      unary("EXP", "Exp"),
      unary("FLOOR", "Floor"),
      unary("HARD_SWISH", "HardSwish"),
      unary("LOG", "Log"),
      unary("LOGICAL_NOT", "Not"),
      unary("LOGISTIC", "Sigmoid"),
      unary("NEG", "Neg"),
      unary("RELU", "Relu"),
      unary("ROUND", "Round"),
      unary("SIGN", "Sign"),
      unary("SIN", "Sin"),
      unary("SQRT", "Sqrt"),
      unary("TANH", "Tanh"),
      clipped("RELU6", 0, 6),
      clipped("RELU_0_TO_1", 0, 1),
      clipped("RELU_N1_TO_1", -1, 1),
      unary("RSQRT", "Sqrt",
            [](Layer& l, Value x) { return l.d.op("Reciprocal", {l.d.op("Sqrt", {x})}); }),
      unary("SQUARE", "Mul", [](Layer& l, Value x) { return l.d.op("Mul", {x, x}); }),
      unary("LEAKY_RELU", "LeakyRelu",
            [](Layer& l, Value x) {
              return l.d.op("LeakyRelu", {x}, {{"alpha", l.options().real("alpha")}});
            }),
      unary("GELU", "Gelu",
            [](Layer& l, Value x) {
              const std::string form = l.options().integer("approximate") != 0 ? "tanh" : "none";
              return l.d.op("Gelu", {x}, {{"approximate", form}});
            }),
      unary("QUANTIZE", "QuantizeLinear", [](Layer&, Value x) { return x; }),
      asLayer("DEQUANTIZE", "DequantizeLinear", dequantiseStored),
      asLayer("CAST", "Cast", castStored),
      asLayer("DENSIFY", "Identity", castStored),
  };
}

}  // namespace

OpConversions arithmeticConversions() {
  OpConversions all{
      binary("ADD", "Add"),
      binary("SUB", "Sub"),
      binary("MUL", "Mul"),
      binary("DIV", "Div"),
      binary("POW", "Pow"),
      binary("PRELU", "PRelu"),
      binary("EQUAL", "Equal"),
      binary("LESS", "Less"),
      binary("LESS_EQUAL", "LessOrEqual"),
      binary("GREATER", "Greater"),
      binary("GREATER_EQUAL", "GreaterOrEqual"),
      binary("LOGICAL_AND", "And"),
      binary("LOGICAL_OR", "Or"),
      binary("BITWISE_XOR", "BitwiseXor"),
      binary("FLOOR_DIV", "Div", phrases::floorDivide),
      binary("FLOOR_MOD", "Mod", phrases::floorModulo),
      binary("ATAN2", "Atan", phrases::arcTangent),
      binary("NOT_EQUAL", "Equal",
             [](Draft& d, Value a, Value b) { return d.op("Not", {d.op("Equal", {a, b})}); }),
      binary("SQUARED_DIFFERENCE", "Sub",
             [](Draft& d, Value a, Value b) {
               const Value difference = d.op("Sub", {a, b});
               return d.op("Mul", {difference, difference});
             }),
      extreme("MAXIMUM", "Max"),
      extreme("MINIMUM", "Min"),
      asLayer("ADD_N", "Add", addAll),
      asLayer("SELECT", "Where", selectElements),
      asLayer("SELECT_V2", "Where", selectElements),
      reduction("MEAN", "ReduceMean"),
      reduction("SUM", "ReduceSum"),
      reduction("REDUCE_MAX", "ReduceMax"),
      reduction("REDUCE_MIN", "ReduceMin"),
      reduction("REDUCE_PROD", "ReduceProd"),
      reduction("REDUCE_ANY", "ReduceMax", true),
      reduction("REDUCE_ALL", "ReduceMin", true),
      indexOfExtreme("ARG_MAX", "ArgMax"),
      indexOfExtreme("ARG_MIN", "ArgMin"),
      asLayer("CUMSUM", "CumSum", cumulativeSum),
      asLayer("TOPK_V2", "TopK", largestElements),
      asLayer("NON_MAX_SUPPRESSION_V4", "NonMaxSuppression", suppressBoxes),
      asLayer("NON_MAX_SUPPRESSION_V5", "NonMaxSuppression", suppressBoxes),
      asLayer("RFFT2D", "DFT", fourierOfReals),
      ofComplex("COMPLEX_ABS", "ReduceL2"),
      ofComplex("REAL", "Gather", 0),
      ofComplex("IMAG", "Gather", 1),
  };
  std::ranges::move(unaryConversions(), std::back_inserter(all));
  return all;
}

}  // namespace irscope::tflite
