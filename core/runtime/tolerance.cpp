#include "core/runtime/tolerance.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/codegen/schedule.h"
#include "core/compiler/ops/family.h"

namespace irscope {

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
    case Precision::Quantised: return {1e-1, 5e-2, 1e-5, 1};
    case Precision::Brain: return {2e-1, 5e-2, 1e-3};
  }
  // clang-format on
  return {};
}

Tolerance toleranceOf(double relative) { return {relative, relative / 2, relative / 1000}; }

std::unordered_map<std::string, Precision> precisionsOf(const ModulePtr& module) {
  const ModulePtr typed = withTypes(module);
  const Schedule schedule = scheduleOf(*typed, FusedGroups::Expand);
  std::unordered_map<Value, Precision> inherited;
  const auto of = [&](Value value) {
    return std::max(inherited[value], precisionOf(typed->type(value).dtype));
  };

  std::unordered_map<std::string, Precision> byName;
  for (const Step& step : schedule.steps) {
    const Node& op = *step.node;
    Precision coarsest = Precision::Exact;
    for (const Value input : step.inputs) coarsest = std::max(coarsest, of(input));
    if (familyOf(op) == Family::Quantization) {
      // Quantised weights are the same numbers in every run; only activations round differently.
      const bool roundsActivations = !op.is("DequantizeLinear");
      if (roundsActivations) coarsest = std::max(coarsest, Precision::Quantised);
    }
    if (op.is("Shape") || op.is("Size")) coarsest = Precision::Exact;
    for (const Value result : step.results) {
      inherited[result] = coarsest;
      byName[typed->name(result)] = of(result);
    }
  }
  for (const NamedValue& output : schedule.outputs) byName[output.name] = of(output.value);
  return byName;
}

}  // namespace irscope
