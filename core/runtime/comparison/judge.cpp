#include "core/runtime/comparison/judge.h"

#include <algorithm>

#include "core/runtime/comparison/difference.h"

namespace irscope {
namespace {

double scaleIn(const std::unordered_map<std::string, double>& scales, const std::string& name) {
  const auto found = scales.find(name);
  return found == scales.end() ? 0 : found->second;
}

}  // namespace

Precision Judge::precisionOf(size_t index, const Capture& capture) const {
  const Pair& pair = runs_.pairs()[index];
  const Precision theirs = runs_.b() != nullptr ? runs_.b()->accuracy(pair.b.tensor).precision
                           : capture.step > 0   ? Precision::Quantised
                                                : Precision::Exact;
  return std::max({runs_.a().accuracy(pair.a.tensor).precision, theirs,
                   irscope::precisionOf(capture.dtype),
                   irscope::precisionOf(capture.referenceDtype)});
}

Tolerance Judge::toleranceOf(size_t index, const Capture& capture) const {
  const ComparisonRequest& request = runs_.request();
  if (request.tolerance) return relativeTolerance(*request.tolerance);
  const Pair& pair = runs_.pairs()[index];
  const Precision precision = precisionOf(index, capture);
  Tolerance tolerance = toleranceFor(precision);
  tolerance.step = capture.step;
  const bool isForeign = request.expected || request.a.engine == EngineKind::Ort ||
                         request.b.engine == EngineKind::Ort;
  if (isForeign && runs_.a().accuracy(pair.a.tensor).isProbability) {
    tolerance.absolute = kProbabilityError;
  }
  if (const Node& producer = *pair.a.node; mayCancel(producer)) {
    const Module& module = runs_.a().module();
    const std::string& operand = module.name(module.throughGroups(producer.operand(0)));
    tolerance.absolute = tolerance.noise / 10 * scaleIn(scales_, operand);
  }
  // A quantiser's steps do not shrink with its input.
  tolerance.absolute += (precision == Precision::Quantised ? tolerance.channel : tolerance.noise) *
                        scaleIn(usualScales_, pair.a.tensor);
  return tolerance;
}

TensorComparison Judge::compare(size_t index, const Capture& capture) {
  const Pair& pair = runs_.pairs()[index];
  const auto& [a, b] = capture.tensors;
  TensorComparison result = capture.fault.empty()
                                ? compareTensors(a, b, toleranceOf(index, capture))
                                : incomparable(a, capture.fault);
  result.name = pair.name;
  result.node = pair.a.node->id;
  result.nodeName = pair.a.node->name;
  result.op = pair.a.node->op;
  result.dtype = capture.dtype;
  result.referenceDtype = capture.referenceDtype;
  result.referenceName = pair.b.tensor;
  if (pair.b.node != nullptr) result.referenceNode = pair.b.node->id;
  result.pairedBy = pair.by;
  result.reading = capture.how;
  scales_[pair.a.tensor] = result.referenceRms;
  return result;
}

}  // namespace irscope
