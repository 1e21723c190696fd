#include "core/runtime/diagnosis/direct_runs.h"

#include <algorithm>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/inputs/trials.h"

namespace irscope {

bool canRunDirectly(const ComparisonRequest& request) {
  const auto& [a, b] = std::tie(request.a, request.b);
  return !request.expected && a.timeline == b.timeline &&
         a.timeline->outsideCompiler() != nullptr && a.engine == b.engine &&
         a.engine->name == a.timeline->defaultEngine() && b.stage < a.stage;
}

DirectRuns::DirectRuns(const ComparisonRequest& request, const Comparison& comparison,
                       const Progress& progress)
    : request_(request), progress_(progress) {
  const Timeline& timeline = *request.a.timeline;
  const Trial trial = comparison.trial;
  for (const TensorComparison& tensor : comparison.tensors)
    if (tensor.isOutput && tensor.differsByOwnRounding) roundings_[tensor.name] = tensor.maxAbs;
  lastStage_ = request.a.stage >= timeline.defaultStage() ? timeline.size() - 1 : request.a.stage;
  const ModulePtr model = moduleOf(request.b, progress);
  precisions_ = precisionsOf(*model);
  const double reach =
      trial != Trial::Wide ? 0 : reachOfClips(*moduleOf(request.a, progress), *model);
  inputs_ = completeInputs(*model, request.inputs, request.seed, trial, comparison.sizeGuess, reach)
                .tensors;
  expected_ = timeline.outsideCompiler()->runDirectly(request.b.stage, {}, inputs_, progress);
}

Tolerance DirectRuns::toleranceOf(const std::string& output, const Tensor& tensor) const {
  if (request_.tolerance) return relativeTolerance(*request_.tolerance);
  const auto known = precisions_.find(output);
  return toleranceFor(std::max(precisionOf(tensor.dtype()),
                               known == precisions_.end() ? Precision::Exact : known->second));
}

DirectOutcome DirectRuns::at(size_t stage, const std::vector<std::string>& skipped) const {
  const Timeline& timeline = *request_.a.timeline;
  progress_.report(0, cat("Running up to ", timeline.headers()[stage].name));
  NamedTensors outputs;
  try {
    outputs = timeline.outsideCompiler()->runDirectly(stage, skipped, inputs_, progress_);
  } catch (const Error& error) {
    return {.relativeError = INFINITY,
            .maxAbs = INFINITY,
            .isWithinTolerance = false,
            .failure = error.what()};
  }
  DirectOutcome worst;
  for (const auto& [name, expected] : expected_) {
    TensorComparison error = outputs.contains(name) ? compareTensors(outputs.at(name), expected,
                                                                     toleranceOf(name, expected))
                                                    : incomparable(expected, "it is missing");
    // A probability of 1e-9 may be all rounding, of which another run draws about as much.
    constexpr double kAboutAsMuch = 4;
    if (const auto known = roundings_.find(name); known != roundings_.end())
      error.isWithinTolerance |= error.maxAbs <= kAboutAsMuch * known->second;
    if (!worst.output.empty() && std::pair(!error.isWithinTolerance, error.severity()) <=
                                     std::pair(!worst.isWithinTolerance, worst.relativeError))
      continue;
    worst = {name, error.severity(), error.maxAbs, error.isWithinTolerance};
  }
  return worst;
}

}  // namespace irscope
