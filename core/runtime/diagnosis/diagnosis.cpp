#include "core/runtime/diagnosis/diagnosis.h"

#include <algorithm>

#include "core/runtime/comparison/namesakes.h"
#include "core/runtime/diagnosis/confirmation.h"
#include "core/runtime/diagnosis/cutting.h"
#include "core/runtime/tensors/tensor_names.h"

namespace irscope {
namespace {

/// The last of the leading stages that rewrite no op.
size_t lastUntouchedStage(const Timeline& timeline) {
  const auto& headers = timeline.headers();
  const auto rewrites =
      std::find_if(headers.begin() + 1, headers.end(),
                   [](const StageHeader& header) { return header.phase != Phase::Read; });
  return rewrites - headers.begin() - 1;
}

/// A converter that folds a normalisation into a layer may keep the layer's name for the result.
/// Gives the saved tensors under the model's own names if the first fault may be of that kind.
std::optional<SavedTensors> withFoldedNames(const ComparisonRequest& request,
                                            const Comparison& comparison) {
  if (!request.expected || comparison.grounds != Grounds::Fault) return std::nullopt;
  const ModulePtr module = moduleOf(request.a);
  const Layers layers(*module);
  SavedTensors renamed = *request.expected;
  for (const TensorComparison& tensor : comparison.tensors) {
    const Value value = tensor.fault ? layers.find(tensor.name) : Value{};
    const Value after = value ? foldableAfter(layers, value) : value;
    if (!after || renamed.contains(module->name(after))) continue;
    auto entry = renamed.extract(tensor.name);
    entry.key() = module->name(after);
    renamed.insert(std::move(entry));
  }
  if (renamed.contains(comparison.tensors[*comparison.firstDivergence].name)) return std::nullopt;
  return renamed;
}

Diagnosis diagnoseAtOneStage(ComparisonRequest request, std::string savedPath,
                             const Progress& progress) {
  Comparison comparison = canRunDirectly(request) ? compareAndConfirm(request, progress)
                                                  : compareRuns(request, progress);
  if (auto renamed = withFoldedNames(request, comparison)) {
    ComparisonRequest folded = request;
    folded.expected = std::move(renamed);
    Comparison second = compareRuns(folded, progress);
    if (second.grounds != Grounds::Fault || second.firstDivergence > comparison.firstDivergence) {
      second.asides.push_back(cat("The saved tensor '",
                                  comparison.tensors[*comparison.firstDivergence].name,
                                  "' fits only with the next op folded into it, and was read so."));
      return {std::move(folded), std::move(savedPath), std::move(second)};
    }
  }
  return {std::move(request), std::move(savedPath), std::move(comparison)};
}

}  // namespace

size_t stageAsWritten(const Timeline& timeline) {
  const PipelineOptions& options = timeline.options();
  const PipelineOptions plain{.pins = options.pins,
                              .allowsOutsideData = options.allowsOutsideData,
                              .toolchain = {.python = options.toolchain.python}};
  return options == plain ? lastUntouchedStage(timeline) : timeline.defaultStage();
}

Diagnosis diagnose(ComparisonRequest request, std::string savedPath, const Progress& progress) {
  if (!request.expected && request.b.engine->isVendors && !request.a.engine->isVendors)
    std::swap(request.a, request.b);
  if (request.a.engine->isVendors) {
    Comparison comparison = compareByCutting(request, progress);
    return {std::move(request), std::move(savedPath), std::move(comparison)};
  }
  std::vector<std::string> folded;
  const Timeline& timeline = *request.a.timeline;
  const size_t early = lastUntouchedStage(timeline);
  if (request.expected && request.a.stage > early) {
    const std::set<std::string> kept = tensorNamesOf(*moduleOf(request.a, progress));
    for (const std::string& name : tensorNamesOf(*timeline.stage(early, progress)->module)) {
      const bool hasTwin = kept.contains(name + ".nhwc");
      if (request.expected->contains(name) && !kept.contains(name) && !hasTwin)
        folded.push_back(name);
    }
  }
  if (folded.empty()) return diagnoseAtOneStage(std::move(request), std::move(savedPath), progress);

  ComparisonRequest earlier = request;
  earlier.a.stage = early;
  Diagnosis before = diagnoseAtOneStage(std::move(earlier), savedPath, progress);
  const std::string sentence =
      cat("The stage ", timeline.headers()[request.a.stage].name, " has folded ", listed(folded, 3),
          " away, so the saved tensors were compared at ", timeline.headers()[early].name);
  if (before.comparison.verdict == Verdict::Mismatch) {
    before.comparison.asides.push_back(sentence + '.');
    return before;
  }
  request.expected = std::move(before.request.expected);
  Comparison comparison = compareRuns(request, progress);
  comparison.asides.push_back(sentence + " too, where no node is at fault.");
  return {std::move(request), std::move(savedPath), std::move(comparison)};
}

}  // namespace irscope
