#include "core/runtime/diagnosis/diagnosis.h"

#include <algorithm>

#include "core/runtime/comparison/tensor_names.h"

namespace irscope {
namespace {

/// The last of the leading stages that rewrite no op.
size_t lastUntouchedStage(const Timeline& timeline) {
  const auto& headers = timeline.headers();
  const auto rewrites =
      std::find_if(headers.begin() + 1, headers.end(), [](const StageHeader& header) {
        return header.name != "inline-functions" && header.name != "bind-params" &&
               header.name != "infer-shapes";
      });
  return rewrites - headers.begin() - 1;
}

}  // namespace

size_t stageAsWritten(const Timeline& timeline) {
  const PipelineOptions& options = timeline.options();
  const PipelineOptions plain{.pins = options.pins, .allowsOutsideData = options.allowsOutsideData};
  return options == plain ? lastUntouchedStage(timeline) : timeline.defaultStage();
}

Diagnosis diagnose(ComparisonRequest request, std::string savedPath, const Progress& progress) {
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
  if (folded.empty()) {
    Comparison comparison = compareRuns(request, progress);
    return {std::move(request), std::move(savedPath), std::move(comparison)};
  }

  ComparisonRequest earlier = request;
  earlier.a.stage = early;
  Comparison comparison = compareRuns(earlier, progress);
  const std::string sentence =
      cat("The stage ", timeline.headers()[request.a.stage].name, " has folded ", listed(folded, 3),
          " away, so the dump was compared at ", timeline.headers()[early].name);
  if (comparison.verdict == Verdict::Mismatch) {
    comparison.asides.push_back(sentence + '.');
    return {std::move(earlier), std::move(savedPath), std::move(comparison)};
  }
  comparison = compareRuns(request, progress);
  comparison.asides.push_back(sentence + " too, where no node is at fault.");
  return {std::move(request), std::move(savedPath), std::move(comparison)};
}

}  // namespace irscope
