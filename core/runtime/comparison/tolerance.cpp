#include "core/runtime/comparison/tolerance.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/codegen/schedule.h"
#include "core/compiler/ops/family.h"

namespace irscope {
namespace {

bool givesProbabilities(const Node& op, const std::vector<Accuracy>& inputs) {
  if (op.is("Sigmoid")) return true;
  if (op.is("Mul")) return std::ranges::all_of(inputs, &Accuracy::isProbability);
  const bool onlyPicks = familyOf(op) == Family::Movement || familyOf(op) == Family::Pooling ||
                         op.is("ReduceMax") || op.is("TopK") || op.is("Cast");
  return onlyPicks && std::ranges::any_of(inputs, &Accuracy::isProbability);
}

Accuracy accuracyAfter(const Node& op, const std::vector<Accuracy>& inputs) {
  if (op.is("Shape") || op.is("Size")) return {};
  Accuracy result{.isProbability = givesProbabilities(op, inputs)};
  // Quantised weights are the same numbers in every run; only activations round differently.
  if (op.op.ends_with("QuantizeLinear") || op.op.starts_with("QLinear")) {
    result.precision = Precision::Quantised;
  }
  for (const Accuracy& input : inputs)
    result.precision = std::max(result.precision, input.precision);
  return result;
}

}  // namespace

bool mayCancel(const Node& op) {
  return op.is("ReduceMean") || op.is("ReduceSum") || op.is("GlobalAveragePool") || op.is("Sub") ||
         op.is("Add");
}

Precision precisionOf(DType dtype) {
  if (dtype == DType::F64) return Precision::Double;
  if (dtype == DType::F32) return Precision::Single;
  if (dtype == DType::F16) return Precision::Half;
  return dtype == DType::BF16 ? Precision::Brain : Precision::Exact;
}

Tolerance toleranceFor(Precision precision) {
  // clang-format off
  switch (precision) {
    case Precision::Exact: break;
    case Precision::Double: return {1e-6, 2e-7, 1e-10};
    case Precision::Single: return {1e-3, 1e-4, 1e-5};
    case Precision::Half: return {5e-2, 1e-2, 2e-4};
    // A value near the middle of two steps may round either way, and later layers inherit that.
    case Precision::Quantised: return {1e-1, 5e-2, 1e-5, 1, 5e-2};
    case Precision::Brain: return {2e-1, 5e-2, 1e-3};
  }
  // clang-format on
  return {};
}

Tolerance relativeTolerance(double relative) { return {relative, relative / 2, relative / 1000}; }

std::unordered_map<std::string, Accuracy> accuraciesOf(const ModulePtr& module) {
  const ModulePtr typed = withTypes(module);
  const Schedule schedule = scheduleOf(*typed, FusedGroups::Expand);
  std::unordered_map<Value, Accuracy> inherited;
  const auto of = [&](Value value) {
    Accuracy accuracy = inherited[value];
    accuracy.precision = std::max(accuracy.precision, precisionOf(typed->type(value).dtype));
    return accuracy;
  };

  std::unordered_map<std::string, Accuracy> byName;
  for (const Step& step : schedule.steps) {
    std::vector<Accuracy> inputs(step.inputs.size());
    std::ranges::transform(step.inputs, inputs.begin(), of);
    for (const Value result : step.results) {
      inherited[result] = accuracyAfter(*step.node, inputs);
      byName[typed->name(result)] = of(result);
    }
  }
  for (const NamedValue& output : schedule.outputs) byName[output.name] = of(output.value);
  return byName;
}

}  // namespace irscope
