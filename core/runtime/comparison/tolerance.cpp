#include "core/runtime/comparison/tolerance.h"

#include <algorithm>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ir/schedule.h"
#include "core/compiler/ops/traits.h"

namespace irscope {
namespace {

Precision precisionAfter(const Node& op, Precision ofOperands) {
  if (hasTrait(op, Trait::ReadsOnlySizes)) return Precision::Exact;
  return std::max(ofOperands,
                  hasTrait(op, Trait::Quantises) ? Precision::Quantised : Precision::Exact);
}

}  // namespace

Precision precisionOf(DType dtype) {
  if (dtype == DType::F64) return Precision::Double;
  if (dtype == DType::F32) return Precision::Single;
  if (dtype == DType::F16) return Precision::Half;
  if (isLowBit(dtype)) return Precision::Quantised;
  return dtype == DType::BF16 ? Precision::Brain : Precision::Exact;
}

Tolerance toleranceFor(Precision precision) {
  // clang-format off
  switch (precision) {
    case Precision::Exact: break;
    case Precision::Double: return {1e-6, 2e-7, 1e-10};
    case Precision::Single: return {1e-3, 1e-4, 1e-5};
    case Precision::Half: return {5e-2, 1e-2, 2e-4};
    case Precision::Quantised: return {1e-1, 5e-2, 1e-5, 1};
    case Precision::Brain: return {2e-1, 5e-2, 1e-3};
  }
  // clang-format on
  return {};
}

Tolerance relativeTolerance(double relative) { return {relative, relative / 2, relative / 1000}; }

std::unordered_map<std::string, Precision> precisionsOf(const Module& module) {
  const Schedule schedule = scheduleOf(module, FusedGroups::Expand);
  std::unordered_map<Value, Precision> inherited;
  const auto of = [&](Value value) {
    return std::max(inherited[value], precisionOf(module.type(value).dtype));
  };

  std::unordered_map<std::string, Precision> byName;
  for (const Step& step : schedule.steps) {
    Precision coarsest = Precision::Exact;
    for (const Value input : step.inputs) coarsest = std::max(coarsest, of(input));
    for (const Node* inner : module.descendants(*step.node)) {
      for (const Result& result : inner->results) {
        coarsest = std::max(coarsest, precisionOf(result.type.dtype));
      }
    }
    for (const Value result : step.results) {
      inherited[result] = precisionAfter(*step.node, coarsest);
      byName[module.name(result)] = of(result);
    }
  }
  for (const NamedValue& output : schedule.outputs) byName[output.name] = of(output.value);
  return byName;
}

}  // namespace irscope
