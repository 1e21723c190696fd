#include <array>

#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/layer.h"

namespace irscope::tflite {
namespace {

/// UNIDIRECTIONAL_SEQUENCE_LSTM. ONNX's LSTM cannot clip its cell, project or normalise, so with
/// any of those it becomes a Scan.
class Lstm {
 public:
  explicit Lstm(Layer& layer) : layer_(layer), d_(layer.d) {}

  void convert() {
    const Attributes& options = layer_.options();
    if (options.text("fused_activation_function") != "TANH") decline("its activation is not TANH");
    if (options.integer("diagonal_recurrent_tensors") != 0)
      decline("its recurrent weights are diagonal");
    if (!layer_.has(kWeights + kInput)) decline("it has no input gate");
    if (layer_.has(kNorms + kForget)) decline("it normalises its gates");
    const Shape order = options.integer("time_major") != 0 ? Shape{0, 1, 2} : Shape{1, 0, 2};
    const Value steps = layer_.permuted(0, order);
    // A cell gains at most 1 in a step.
    const double limit = options.real("cell_clip");
    const bool mayClip = limit > 0 && (!d_.dims(steps).at(0).isStatic() ||
                                       static_cast<double>(d_.extent(steps, 0)) > limit);
    const bool isPlain = !mayClip && !layer_.has(kProjection) &&
                         !layer_.has(kPeepholes + kForget) && !layer_.gridOf(kWeights);
    layer_.finishAsItIs(phrases::transpose(d_, isPlain ? asOneOp(steps) : asScan(steps), order));
  }

 private:
  /// Places among its operands. The first of each kind is the input gate's.
  static constexpr size_t kWeights = 1;
  static constexpr size_t kRecurrent = 5;
  static constexpr size_t kPeepholes = 9;
  static constexpr size_t kBiases = 12;
  static constexpr size_t kProjection = 16;
  static constexpr size_t kHidden = 18;
  static constexpr size_t kCell = 19;
  static constexpr size_t kNorms = 20;
  static constexpr size_t kInput = 0;
  static constexpr size_t kForget = 1;
  static constexpr size_t kUpdate = 2;
  static constexpr size_t kOutput = 3;
  /// As ONNX has them.
  static constexpr std::array kGates{kInput, kOutput, kForget, kUpdate};

  Value allGates(size_t first) {
    Values parts;
    for (const size_t gate : kGates)
      parts.push_back(first == kBiases ? layer_.bias(kBiases + gate, 0, kWeights + gate)
                                       : layer_.real(first + gate));
    return phrases::concat(d_, parts, 0);
  }

  Value asOneOp(Value steps) {
    const Value bias = allGates(kBiases);
    const Value biases = phrases::concat(
        d_, {bias, phrases::filled(d_, phrases::sizesOf(d_, bias), d_.like(bias, 0))}, 0);
    const auto oneWay = [&](Value x) { return phrases::unsqueeze(d_, x, {0}); };
    const Value all = d_.op(
        "LSTM", {steps, oneWay(allGates(kWeights)), oneWay(allGates(kRecurrent)), oneWay(biases)},
        {{"hidden_size", d_.extent(layer_.stored(kWeights), 0)}});
    return phrases::squeeze(d_, all, {1});
  }

  /// The rows of `x` times the transposed weights, as the kernel has them.
  Value times(Value x, Value weights, Value addend) {
    if (layer_.isHybrid(0, kWeights))
      x = layer_.quantisedAsItRuns(x, layer_.options().integer("asymmetric_quantize_inputs") != 0);
    return d_.op("Gemm", {x, weights, addend}, {{"transB", int64_t{1}}});
  }

  Value limited(Value x, std::string_view option) {
    const double limit = layer_.options().real(option);
    return limit > 0 ? phrases::clip(d_, x, -limit, limit) : x;
  }

  Value asHeld(Value x, size_t state) {
    const auto grid = layer_.gridOf(state);
    return grid ? layer_.onGrid(x, *grid, d_.dtype(layer_.stored(state))) : x;
  }

  Value asScan(Value steps) {
    const Value weights = allGates(kWeights);
    const Value recurrent = allGates(kRecurrent);
    const Value bias = allGates(kBiases);
    const auto optional = [&](size_t operand) {
      return layer_.has(operand) ? layer_.real(operand) : Value{};
    };
    const Values peepholes{optional(kPeepholes), optional(kPeepholes + 1),
                           optional(kPeepholes + 2)};
    const Value projection = optional(kProjection);
    const Value projectionBias = optional(kProjection + 1);
    if (projection && layer_.gridOf(0)) decline("it projects integers");
    const auto zeros = [&](Value width) {
      return phrases::filled(d_, phrases::listOf(d_, {phrases::sizeOf(d_, steps, 1), width}),
                             d_.like(steps, 0));
    };
    const int64_t units = d_.extent(layer_.stored(kWeights), 0);
    const Values first{zeros(phrases::sizeOf(d_, recurrent, 1)), zeros(d_.ints({units}))};
    return d_.scan(first, steps, [&](const Values& states, Value x) {
      const Value sums = times(states[0], recurrent, times(x, weights, bias));
      const Values gates =
          d_.ops(4, "Split", {sums, d_.ints(Shape(4, units))}, {{"axis", int64_t{1}}});
      const auto opened = [&](Value sum, Value peephole, Value cell) {
        return d_.op("Sigmoid",
                     {peephole ? d_.op("Add", {sum, d_.op("Mul", {peephole, cell})}) : sum});
      };
      const Value kept = d_.op("Mul", {opened(gates[2], peepholes[1], states[1]), states[1]});
      const Value added =
          d_.op("Mul", {opened(gates[0], peepholes[0], states[1]), d_.op("Tanh", {gates[3]})});
      const Value cell = asHeld(limited(d_.op("Add", {kept, added}), "cell_clip"), kCell);
      Value hidden = d_.op("Mul", {opened(gates[1], peepholes[2], cell), d_.op("Tanh", {cell})});
      if (projection) hidden = limited(times(hidden, projection, projectionBias), "proj_clip");
      return Values{asHeld(hidden, kHidden), cell};
    });
  }

  Layer& layer_;
  Draft& d_;
};

std::optional<Dim> lstmMacs(const Node& /*node*/, const OperandDims& operands,
                            const Dims& /*result*/) {
  Dim weights = 0;
  for (size_t operand = 1; operand <= 8; ++operand)
    if (operands(operand)) weights = weights + product(*operands(operand));
  return floorDiv(product(*operands(0)), operands(0)->back()) * weights;
}

}  // namespace

OpConversions recurrentConversions() {
  return {asLayer(
      "UNIDIRECTIONAL_SEQUENCE_LSTM", "LSTM", [](Layer& layer) { Lstm(layer).convert(); },
      lstmMacs)};
}

}  // namespace irscope::tflite
