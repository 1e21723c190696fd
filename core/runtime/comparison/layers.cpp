#include "core/runtime/comparison/layers.h"

#include <algorithm>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// Empty unless the value is a constant whose data could be read.
Tensor storedData(const Module& module, Value value) {
  if (!value) return {};
  const Node& producer = module.producer(module.throughGroups(value));
  return holdsData(producer) ? producer.data : Tensor();
}

/// Such an op has a scale and a zero point after each quantised operand.
bool takesScales(const Node& op) {
  return op.op == "DequantizeLinear" || hasTrait(op, Trait::TakesScales);
}

/// From the operand that is a scale and the one after; empty unless they are for a whole tensor.
std::optional<Quantisation> gridAt(const Module& module, const Node& op, size_t place) {
  const Tensor scale = storedData(module, op.operand(place));
  const Tensor zero = storedData(module, op.operand(place + 1));
  if (!isFloat(scale.dtype()) || scale.size() != 1) return std::nullopt;
  return Quantisation{scale.at(0), isInteger(zero.dtype()) && zero.size() == 1 ? zero.at(0) : 0};
}

/// Empty if the operands do not suit the op.
Tensor tryEvaluate(const Node& op, std::span<const Tensor> operands) {
  try {
    return evaluate(op, operands).at(0);
  } catch (const Unsupported&) {
    return {};
  } catch (const Error&) {
    return {};
  }
}

/// A constant as its user sees it, after the few conversions that may lie between them.
Tensor convertedData(const Module& module, Value value, int depth = 3) {
  if (Tensor data = storedData(module, value); data || !value || depth == 0) return data;
  const Node& op = module.producer(module.throughGroups(value));
  if (!onlyConverts(op) && !op.is("Transpose")) return {};
  std::vector<Tensor> operands;
  for (const Value operand : op.operands) {
    operands.push_back(convertedData(module, operand, depth - 1));
    if (operand && !operands.back()) return {};
  }
  return tryEvaluate(op, operands);
}

void addWeights(const Module& module, const Node& op, std::vector<NamedTensor>& weights) {
  for (size_t i = 0; i < op.operands.size(); ++i) {
    Tensor data = convertedData(module, op.operands[i]);
    if (!data || !isNumeric(data.dtype())) continue;
    const Tensor scale = storedData(module, op.operand(i + 1));
    if (takesScales(op) && !op.is("DequantizeLinear") && isInteger(data.dtype()) &&
        data.size() > 1 && data.rank() > 1 && isFloat(scale.dtype())) {
      const int64_t axis = layerKind(op) == "Conv" ? 0 : -1;
      const Node dequantise = makeOp("DequantizeLinear", "", {}, {{"axis", axis}});
      const std::vector<Tensor> operands{data, scale, storedData(module, op.operand(i + 2))};
      if (const Tensor plain = tryEvaluate(dequantise, operands)) data = plain;
    }
    weights.push_back({module.name(module.throughGroups(op.operands[i])), data});
  }
}

}  // namespace

bool onlyConverts(const Node& op) {
  if (op.is("Cast")) return isFloat(dtypeFromOnnx(op.attributes.integer("to")));
  return op.isOp() &&
         (op.op == "QuantizeLinear" || op.op == "DequantizeLinear" || op.op == "Identity");
}

bool onlyMoves(const Node& op) {
  return op.def != nullptr && !onlyConverts(op) &&
         (op.def->fusion == Fusion::View || op.is("Transpose") || op.is("Pad") || op.is("Expand"));
}

Tensor constantOperandOf(const Module& module, const Node& op, size_t operand) {
  return convertedData(module, op.operand(operand));
}

Tensor mainWeightsOf(const Module& module, const Node& op) {
  Tensor largest;
  for (const auto& [name, tensor] : weightsOf(module, op)) {
    if (tensor.size() > largest.size()) largest = tensor;
  }
  const bool isTransposed = op.attributes.integer("transB") != 0 && largest.rank() == 2;
  return isTransposed ? transpose(largest, {1, 0}) : largest;
}

std::string layerKind(const Node& op) {
  const std::string_view plain = descriptionOf(op).layer.plain;
  const std::string_view kind = plain.empty() ? op.op : plain;
  return std::string(kind == "Gemm" ? "MatMul" : kind);
}

std::vector<NamedTensor> weightsOf(const Module& module, const Node& node) {
  std::vector<NamedTensor> weights;
  if (holdsData(node) && isNumeric(node.data.dtype())) weights.push_back({node.name, node.data});
  if (node.isOp()) addWeights(module, node, weights);
  if (node.role == Role::Group && node.op == kFusedGroup) {
    for (const Node* op : module.ungrouped(node.body())) addWeights(module, *op, weights);
  }
  return weights;
}

Layers::Layers(const Module& module)
    : module_(module), schedule_(scheduleOf(module, FusedGroups::Expand)) {
  for (const Step& step : schedule_.steps) {
    for (const Value value : step.inputs) readers_[value].push_back(step.node);
    for (const Value value : step.results) values_.emplace(module.name(value), value);
    if (onlyConverts(*step.node) && !step.inputs.empty() && !step.results.empty()) {
      origins_[step.results[0]] = origin(step.inputs[0]);
    }
    const auto isFixed = [&](Value input) { return isConstant(input); };
    if (!isRandom(*step.node) && std::ranges::all_of(step.inputs, isFixed))
      derivedConstants_.insert(step.results.begin(), step.results.end());
  }
  for (const NamedValue& output : schedule_.outputs) values_.emplace(output.name, output.value);
}

Value Layers::find(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? Value{} : found->second;
}

Value Layers::origin(Value value) const {
  const auto found = origins_.find(value);
  return found == origins_.end() ? value : found->second;
}

bool Layers::isConstant(Value value) const {
  return holdsData(module_.producer(value)) || derivedConstants_.contains(value);
}

std::vector<Value> Layers::activationsOf(const Node& op) const {
  std::vector<Value> values;
  for (const Value operand : valuesReadBy(module_, op)) {
    if (operand && !isConstant(origin(operand))) values.push_back(origin(operand));
  }
  return values;
}

const std::vector<const Node*>& Layers::readers(Value value) const {
  static const std::vector<const Node*> none;
  const auto found = readers_.find(value);
  return found == readers_.end() ? none : found->second;
}

bool Layers::isOutput(Value value) const {
  const auto use = schedule_.lastUse.find(value);
  return use != schedule_.lastUse.end() && use->second == schedule_.steps.size();
}

std::vector<const Node*> Layers::users(Value value) const {
  std::vector<const Node*> found;
  for (std::vector<Value> forms{value}; !forms.empty();) {
    const Value form = forms.back();
    forms.pop_back();
    if (isOutput(form)) found.push_back(nullptr);
    for (const Node* reader : readers(form)) {
      if (!onlyConverts(*reader)) {
        found.push_back(reader);
      } else if (module_.throughGroups(reader->operand(0)) == form) {
        forms.push_back(reader->result());
      }
    }
  }
  return found;
}

std::optional<Quantisation> Layers::quantisationOf(Value value) const {
  if (auto read = quantisationAsRead(value)) return read;
  // The integers that a .tflite file hands out have no reader that would give them a meaning.
  if (module_.info().dialect.empty()) return std::nullopt;
  const Node* maker = &module_.producer(value);
  while (maker->is("Transpose") || maker->is("Identity"))
    maker = &module_.producer(module_.throughGroups(maker->operand(0)));
  if (maker->is("QuantizeLinear")) return gridAt(module_, *maker, 1);
  return maker->is("QLinearConv") || maker->is("QLinearMatMul") ? gridAt(module_, *maker, 6)
                                                                : std::nullopt;
}

std::optional<Quantisation> Layers::quantisationAsRead(Value value) const {
  constexpr int kFarthest = 8;
  for (int distance = 0; distance < kFarthest && !readers(value).empty(); ++distance) {
    for (const Node* reader : readers(value)) {
      if (!takesScales(*reader)) continue;
      const std::vector<Value> operands = valuesReadBy(module_, *reader);
      const size_t at = std::ranges::find(operands, value) - operands.begin();
      if (auto grid = gridAt(module_, *reader, at + 1)) return grid;
    }
    // Ops that only pick or move integers take no scale, and pass their operand's on.
    const Node& next = *readers(value).front();
    if (!hasTrait(next, Trait::KeepsScale) || module_.throughGroups(next.operand(0)) != value)
      break;
    value = next.result();
  }
  return std::nullopt;
}

}  // namespace irscope
