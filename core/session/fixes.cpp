#include "core/session/fixes.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/session/fix_search.h"
#include "core/session/fix_trials.h"
#include "core/session/split_offer.h"
#include "core/support/error.h"

namespace irscope {

std::vector<Fix> proposeFixes(const Timeline& timeline, const Progress& progress) {
  std::vector<Fix> fixes;
  for (FixTrial& trial : tryFixes(timeline, Search::Promising, progress))
    if (trial.helps) fixes.push_back(std::move(trial.fix));
  const auto pinning = std::ranges::find(fixes, "pin-dims", &Fix::id);
  if (auto split = splittingFix(
          timeline, pinning == fixes.end() ? timeline.options() : pinning->options, progress))
    fixes.insert(fixes.begin(), std::move(*split));
  return fixes;
}

std::vector<Fix> proposeSizeFixes(const Timeline& timeline, const Progress& progress) {
  std::vector<Fix> fixes;
  for (FixTrial& trial : tryFixes(timeline, Search::OfSizes, progress))
    if (trial.helps) fixes.push_back(std::move(trial.fix));
  return fixes;
}

TimelinePtr applyFix(const TimelinePtr& timeline, const std::string& id, const Progress& progress) {
  if (!timeline->can(Can::Run)) fail("fixes apply to a model, not to a dump");
  if (!timeline->can(Can::Fix))
    fail(
        "fixes rewrite the model in irscope's own pipeline, so they need the toolchain builtin, or "
        "one that places ops");
  if (const auto& reports = timeline->options().reports; !reports.empty())
    fail(reports[0],
         ": a report is of the model as it was written, so it cannot be shown with a fix");
  if (id == "exact") return withBestExactFixes(timeline, progress);
  if (id == kSplitFix)
    fail("this fix makes several models, so `irscope split --around-data` writes it");

  // Whether a fix applies is no question for a vendor's compiler.
  const Standing unplaced{
      .module = withTypes(timeline->stage(timeline->defaultStage(), progress)->module),
      .hasPlacement = timeline->observesPlacement() || timeline->options().target};
  std::vector<Fix> fixes = candidateFixes(*timeline, unplaced, Search::Everything, progress);
  const auto named = std::ranges::find(fixes, id, &Fix::id);
  if (named != fixes.end() && applies(*named, *timeline, progress))
    return timeline->withOptions(named->options, progress);
  std::erase_if(fixes, [&](const Fix& fix) { return !applies(fix, *timeline, progress); });
  fail(timeline->paths().front(), ": no fix '", id, "' applies to it; ",
       fixes.empty() ? "none does"
                     : "these do: " + join(fixes, ", ", [](const Fix& fix) { return fix.id; }));
}

}  // namespace irscope
