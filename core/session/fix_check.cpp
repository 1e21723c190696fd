#include "core/session/fix_check.h"

#include <algorithm>

#include "core/runtime/comparison/comparison.h"
#include "core/support/error.h"

namespace irscope {
namespace {

FixCheck compareOutputs(const TimelinePtr& fixed, const TimelinePtr& original,
                        const Progress& progress) {
  const ModulePtr module = fixed->stage(fixed->defaultStage(), progress)->module;
  const Node& exit = module->node(module->entry()->body().nodes.back());
  const std::vector<std::string> outputs = exit.attributes.texts("names");
  const Comparison comparison = compareRuns({.a = {fixed, fixed->defaultStage()},
                                             .b = {original, original->defaultStage()},
                                             .threads = 1,
                                             .judgesNodes = false},
                                            progress);

  FixCheck check;
  size_t compared = 0;
  for (const TensorComparison& tensor : comparison.tensors) {
    if (std::ranges::count(outputs, tensor.name) == 0) continue;
    ++compared;
    check.matches &= tensor.isWithinTolerance;
    check.relativeError = std::max(check.relativeError, tensor.relativeError);
    check.maxAbs = std::max(check.maxAbs, tensor.maxAbs);
    check.cosine = std::min(check.cosine, tensor.cosine);
  }
  if (compared == 0) fail("the two models share no output");
  return check;
}

}  // namespace

FixCheck checkFix(const Timeline& timeline, const PipelineOptions& fixed,
                  const Progress& progress) {
  try {
    PipelineOptions original = timeline.options();
    original.pins = fixed.pins;
    return compareOutputs(timeline.withOptions(fixed), timeline.withOptions(original), progress);
  } catch (const Error& error) {
    return {.failure = error.what(), .matches = false};
  }
}

std::string describe(const FixCheck& check) {
  if (!check.failure.empty()) return "not checked, as the model did not run: " + check.failure;
  if (check.matches) return "the outputs match";
  return cat("the outputs are off by ",
             check.relativeError < 1e-3 ? cat(check.relativeError) : percent(check.relativeError),
             " (cosine ", fixed(check.cosine, 4), ')');
}

}  // namespace irscope
