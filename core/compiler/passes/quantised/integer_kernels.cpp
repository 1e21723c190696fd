#include <cmath>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/quantised/grids.h"

namespace irscope {
namespace {

/// The op whose result only the root uses. A Relu between them is no matter where the grid starts
/// at 0.
const Node* soleSourceOf(const Match& match, const TensorGrid& grid) {
  const Rewriter& ir = match.rewriter();
  Value value = match.root().operand(0);
  if (const Node* relu = match.producer(value, "Relu");
      relu && grid.zero == grid.lowest() && ir.useCount(value) == 1)
    value = relu->operand(0);
  const Node& source = ir.producer(value);
  const bool isOurs = source.isOp() && source.placement.target.empty() &&
                      ir.inSameBlock(source.id, match.root().id);
  return isOurs && source.results.size() == 1 && ir.useCount(value) == 1 ? &source : nullptr;
}

std::optional<TensorGrid> gridOfBytes(const Match& match, const Node* quantiser) {
  const auto grid = quantiser ? tensorGridOf(match.rewriter(), *quantiser) : std::nullopt;
  return grid && grid->isOfBytes() ? grid : std::nullopt;
}

/// Constant bytes, with one scale in all or one for each output channel.
const Node* quantisedWeightsOf(const Match& match, const Node& layer) {
  const Node* weights = match.producer(layer.operand(1), "DequantizeLinear");
  if (!weights || weights->attributes.integer("block_size") != 0) return nullptr;
  const Tensor* integers = match.rewriter().constant(weights->operand(0));
  const Tensor* scales = match.rewriter().constant(weights->operand(1));
  if (!integers || !scales || scales->size() == 0 || scales->dtype() != DType::F32 ||
      !isInteger(integers->dtype()) || bitWidth(integers->dtype()) != 8 ||
      (layer.is("MatMul") && integers->rank() != 2))
    return nullptr;
  const int64_t axis = weights->attributes.integer("axis", 1);
  const int64_t channels = layer.is("Conv") ? 0 : 1;
  return scales->size() == 1 || axis == channels || axis == channels - integers->rank() ? weights
                                                                                        : nullptr;
}

/// A bias in steps of the product of the two factors' steps, if it is a whole number of them.
Tensor integerBiasOf(const Match& match, const Node& conv, float inputScale,
                     const Tensor& weightScales) {
  const Rewriter& ir = match.rewriter();
  const Node* quantised = match.producer(conv.operand(2), "DequantizeLinear");
  std::vector<Tensor> stored;
  for (const Value operand : quantised ? quantised->operands : std::vector{conv.operand(2)}) {
    if (!ir.constant(operand)) return {};
    stored.push_back(*ir.constant(operand));
  }
  const Tensor bias = quantised ? evaluate(*quantised, stored).at(0) : stored[0];
  std::vector<double> steps = bias.toDoubles();
  for (int64_t i = 0; double& count : steps) {
    const double exact = count / (inputScale * weightScales.at(i++ % weightScales.size()));
    count = std::nearbyint(exact);
    if (!(std::abs(exact - count) <= 1e-6 * std::abs(count) && std::abs(count) < 0x1p30)) return {};
  }
  return Tensor::fromDoubles(DType::I32, bias.shape(), steps);
}

bool layerOnIntegers(const Match& match) {
  const auto result = gridOfBytes(match, &match.root());
  const Node* layer = result ? soleSourceOf(match, *result) : nullptr;
  if (!layer || !(layer->is("Conv") || layer->is("MatMul"))) return false;
  const Node* source = match.producer(layer->operand(0), "DequantizeLinear");
  const auto input = gridOfBytes(match, source);
  const Node* weights = quantisedWeightsOf(match, *layer);
  if (!input || !weights || input->dtype != result->dtype) return false;
  const Tensor scales = *match.rewriter().constant(weights->operand(1));
  const Tensor bias = integerBiasOf(match, *layer, input->scale, scales);
  if (layer->operand(2) && !bias)
    return match.decline("the bias is not in steps of the input's scale times the weights'");
  return match.replace({layer->id}, [&] {
    const auto [inputScale, inputZero] = constantsOf(match, *input);
    const auto [resultScale, resultZero] = constantsOf(match, *result);
    const DType stored = match.rewriter().type(weights->operand(0)).dtype;
    const Value zeros = weights->operand(2)
                            ? weights->operand(2)
                            : match.constant("/zeros", Tensor(stored, scales.shape()));
    std::vector operands{source->operand(0),  inputScale, inputZero,   weights->operand(0),
                         weights->operand(1), zeros,      resultScale, resultZero};
    if (bias) operands.push_back(match.constant("/bias", bias));
    const Value made = match.op("QLinear" + layer->op, "", operands, layer->attributes);
    match.rewriter().update(made.node, [&](Node& node) { node.name = layer->name; });
    return made;
  });
}

bool movementOnIntegers(const Match& match) {
  const auto result = gridOfBytes(match, &match.root());
  const Node* op = result ? soleSourceOf(match, *result) : nullptr;
  if (!op || !op->def ||
      !(op->is("MaxPool") || op->is("Transpose") || op->def->fusion == Fusion::View))
    return false;
  const Node* source = match.producer(op->operand(0), "DequantizeLinear");
  if (gridOfBytes(match, source) != result) return false;
  return match.replace({op->id}, [&] {
    std::vector<Value> operands = op->operands;
    operands[0] = source->operand(0);
    const Value made = match.op(op->op, "", operands, op->attributes);
    match.rewriter().update(made.node, [&](Node& node) { node.name = op->name; });
    return made;
  });
}

Pass integerKernels(const PipelineOptions& /*options*/) {
  Pass pass = patternPass("integer-kernels",
                          "Runs quantised convolutions, products and pools on their integers, and "
                          "writes other quantised ops as float ops between quantisers.",
                          {spellOutScaledOp(false),
                           {"layer-on-integers", "QuantizeLinear", layerOnIntegers},
                           {"movement-on-integers", "QuantizeLinear", movementOnIntegers}});
  pass.phase = Phase::Partition;
  return pass;
}

const PassRegistration kIntegerKernels{integerKernels};

}  // namespace
}  // namespace irscope
