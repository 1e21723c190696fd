#include "core/session/fix_trials.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/session/sizes.h"
#include "core/session/split_offer.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Switches passes back on, and puts them first where a custom list lacks them.
PipelineOptions withPasses(PipelineOptions options, const std::vector<std::string>& names) {
  for (const std::string& name : std::views::reverse(names)) {
    options.skipped.erase(name);
    if (options.passes && std::ranges::count(*options.passes, name) == 0)
      options.passes->insert(options.passes->begin(), name);
  }
  return options;
}

/// Only the user knows the real sizes. Any usual ones show what pinning would gain.
std::optional<Fix> pinningFix(const SizeReport& model, PipelineOptions options) {
  constexpr int64_t kUsualLength = 128;
  constexpr int64_t kBeyondAnyLength = 1 << 16;
  SymbolSizes wanted = guessSizes(*model.module, kUsualLength);
  // A length of 1 or 2 may fit only because it broadcasts against the one that is meant.
  for (const auto& [symbol, size] : nearestSizes(model, wanted))
    if (size <= 2 && wanted[symbol] > 2) wanted[symbol] = kBeyondAnyLength;
  const SymbolSizes sizes = nearestSizes(model, wanted);
  if (sizes.empty()) return std::nullopt;
  options.pins.dims.insert(sizes.begin(), sizes.end());
  const std::string list =
      join(sizes, ", ", [](const auto& pin) { return cat(pin.first, '=', pin.second); });
  return Fix{.id = "pin-dims",
             .title = "Pin " + list,
             .description =
                 "The model then takes just these sizes, which are guesses within its constraints: "
                 "pin your own instead "
                 "if they differ.",
             .options = std::move(options)};
}

size_t burdenOf(const ConstraintReport& report) {
  return report.hazards.size() +
         std::ranges::count(report.constraints, false, [](const Constraint& constraint) {
           return concernsOnlyEmptyAxes(constraint.condition);
         });
}

/// How much of its outputs' shapes is not known.
int64_t doubtOf(const Module& module) {
  int64_t doubt = 0;
  for (const Value output : module.resultsOf(module.entry()->body()))
    doubt += (module.type(output).hasUnknown() ? 1 : 0) + (module.type(output).dims ? 0 : 1);
  return doubt;
}

/// Empty too if the fixed model cannot be written for the toolchain.
std::optional<Standing> standingAfter(const Timeline& fixed, const Progress& progress) try {
  return standingOf(fixed, progress);
} catch (const Timeout&) {
  throw;
} catch (const Error&) {
  return std::nullopt;
}

void recordEffect(Fix& fix, const Standing& after) {
  fix.dynamicOpsAfter = countOps(*after.module).dynamic;
  fix.partitionsAfter = after.placement.partitionCount();
  fix.offloadedOpsAfter = after.placement.offloadedOps;
  fix.cpuLayersAfter = after.placement.cpuLayers();
  fix.macsShareAfter = after.placement.macsShare;
  fix.isRefusedAfter = after.isRefused();
}

}  // namespace

std::vector<Fix> candidateFixes(const Timeline& timeline, const Standing& standing, Search search,
                                const Progress& progress) {
  const PipelineOptions& options = timeline.options();
  const Module& module = *standing.module;
  std::vector<Fix> fixes;
  const ShapeReport shapes = findOrigins(module);
  const auto hasCause = [&](Cause cause) {
    return std::ranges::count(shapes.origins, cause, &ShapeOrigin::cause) > 0;
  };
  if (const PipelineOptions bound = withPasses(options, {"bind-params"}); bound != options)
    fixes.push_back({"bind-params", "Bind the parameters",
                     "Initializers become constants, so shape inference can read them.",
                     Fidelity::Exact, bound});
  if (const PipelineOptions folded =
          withPasses(options, {"infer-shapes", "fold-constants", "dynamic-to-static"});
      folded != options && hasCause(Cause::Foldable))
    fixes.push_back({"fold-constants", "Fold the constants",
                     "Shape operands that follow from constants become constants.", Fidelity::Exact,
                     folded});
  if (auto pinning = pinningFix(reportSizes(timeline, progress), options))
    fixes.push_back(std::move(*pinning));
  // A rewrite ends in an ONNX file, which a toolchain for the file's own ops would not read.
  if (standing.hasPlacement && standing.placed && standing.placed->info().awaitsConversion &&
      search != Search::OfSizes)
    return fixes;
  for (const FixPass& rewrite : fixPasses()) {
    if (std::ranges::count(options.fixes, rewrite.id) > 0 &&
        !options.skipped.contains(rewrite.pass.name))
      continue;
    if (rewrite.id == kSimplifyFix && (!options.fixes.empty() || !standing.hasPlacement)) continue;
    if (search == Search::Promising && !standing.mightGainBy(rewrite)) continue;
    Fix& fix = fixes.emplace_back(rewrite.id, rewrite.title, rewrite.pass.summary, rewrite.fidelity,
                                  options);
    fix.rewrites = fix.options.skipped.erase(rewrite.pass.name) == 0;
    if (fix.rewrites) fix.options.fixes.push_back(rewrite.id);
  }
  if (search == Search::OfSizes)
    std::erase_if(
        fixes, [](const Fix& fix) { return !(fix.rewrites && fixPassNamed(fix.id).changesSizes); });
  return fixes;
}

bool applies(const Fix& fix, const Timeline& timeline, const Progress& progress) {
  const TimelinePtr copy = timeline.withOptions(fix.options, progress);
  const auto stageOf = [&](const Timeline& of, size_t index) { return of.stage(index, progress); };
  if (fix.rewrites && fix.id != kSimplifyFix &&
      !stageOf(*copy, copy->findStage("fix:" + fix.id))->changed)
    return false;
  const StagePtr after = stageOf(*copy, copy->defaultStage());
  if (fix.id == kSimplifyFix &&
      after->counts.byOp == stageOf(timeline, timeline.placedStage())->counts.byOp)
    return false;
  return !after->failed && withTypes(after->module)->info().invalidNodes.size() <=
                               withTypes(stageOf(timeline, timeline.defaultStage())->module)
                                   ->info()
                                   .invalidNodes.size();
}

TimelinePtr withoutReports(const Timeline& timeline, const Progress& progress) {
  PipelineOptions options = timeline.options();
  options.reports.clear();
  return timeline.withOptions(std::move(options), progress);
}

std::vector<FixTrial> tryFixes(const Timeline& timeline, Search search, const Progress& progress) {
  if (!timeline.can(Can::Fix)) return {};
  if (!timeline.options().reports.empty())
    return tryFixes(*withoutReports(timeline, progress), search, progress);
  const auto before = standingOf(timeline, progress);
  if (!before) return {};
  std::vector<FixTrial> trials;
  std::optional<Standing> simplified;
  for (Fix& fix : candidateFixes(timeline, *before, search, progress)) {
    if (!applies(fix, timeline, progress)) continue;
    const TimelinePtr copy = timeline.withOptions(fix.options, progress);
    std::optional<Standing> after = standingAfter(*copy, progress);
    if (!after) continue;
    recordEffect(fix, *after);
    // Every rewrite brings our passes with it, and gets no credit for what those do alone.
    bool helps = after->improvesOn(*before) &&
                 (!fix.rewrites || !simplified || after->improvesOn(*simplified));
    if (fix.id == kSimplifyFix) {
      simplified = after;
      // Merging two refused ops into one brings no more onto the accelerator.
      helps &= after->placement.observed ||
               fix.macsShareAfter > before->placement.macsShare + 1e-9 ||
               fix.partitionsAfter < before->placement.partitions.size();
    }
    if (fix.fidelity == Fidelity::OtherSizes)
      helps |= burdenOf(reportSizes(*copy, progress)) < burdenOf(reportSizes(timeline, progress));
    if (search == Search::OfSizes) helps |= doubtOf(*after->module) < doubtOf(*before->module);
    if (fix.id == "cut-tail") {
      const Loss loss = lossOf(*before->module, *after->module);
      fix.description += ' ' + loss.sentence;
      helps &= !loss.isHeavy;
    }
    trials.push_back({std::move(fix), helps, std::move(*after)});
  }
  std::ranges::stable_sort(trials, {}, [](const FixTrial& trial) {
    const Fix& fix = trial.fix;
    return std::tuple(trial.after.origins, -fix.macsShareAfter, fix.partitionsAfter,
                      !fix.isExact());
  });
  return trials;
}

}  // namespace irscope
