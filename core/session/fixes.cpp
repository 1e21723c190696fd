#include "core/session/fixes.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/partition/prediction.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/session/sizes.h"
#include "core/session/split_offer.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// How well the graph that the partitioner sees would do.
struct Standing {
  ModulePtr module;
  size_t origins = 0;
  Partitioning prediction;

  /// The ops that break a rule themselves, as opposed to by their shapes or the graph's being
  /// split.
  std::vector<const Node*> offenders() const {
    std::vector<const Node*> nodes;
    for (const Rejection& rejection : prediction.rejected)
      if (rejection.rule != Rule::PartitionLimit && rejection.rule != Rule::DynamicShape)
        nodes.push_back(&module->node(rejection.node));
    return nodes;
  }

  bool mightGainBy(const FixPass& rewrite) const {
    return rewrite.removedKinds.empty() || std::ranges::any_of(offenders(), [&](const Node* node) {
             return rewrite.removes(*node);
           });
  }

  bool improvesOn(const Standing& before) const {
    const Partitioning& then = before.prediction;
    return origins < before.origins ||
           (offenders().size() < before.offenders().size() && prediction.offloadedOps > 0) ||
           prediction.macsShare > then.macsShare + 1e-9 ||
           (prediction.macsShare >= then.macsShare &&
            prediction.partitions.size() < then.partitions.size());
  }
};

std::optional<Standing> standingOf(const Timeline& timeline, const Progress& progress) {
  const StagePtr stage = timeline.stage(timeline.defaultStage(), progress);
  if (stage->failed) return std::nullopt;
  Standing standing{.module = withTypes(stage->module)};
  standing.origins = findOrigins(*standing.module).origins.size();
  standing.prediction =
      timeline.placement(timeline.defaultStage(), progress).value_or(Partitioning{});
  return standing;
}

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
  const SymbolSizes sizes = nearestSizes(model, guessSizes(*model.module, kUsualLength));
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

/// Trying a rewrite can copy every weight, so one that cannot help is tried only on request.
enum class Search : uint8_t { OfSizes, Promising, Everything };

/// Each fix that might apply, with no effect measured yet.
std::vector<Fix> candidates(const PipelineOptions& options, const Standing& standing,
                            const SizeReport& model, Search search) {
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
  if (auto pinning = pinningFix(model, options)) fixes.push_back(std::move(*pinning));
  for (const FixPass& rewrite : fixPasses()) {
    if (std::ranges::count(options.fixes, rewrite.id) > 0 &&
        !options.skipped.contains(rewrite.pass.name))
      continue;
    if (search == Search::Promising && !standing.mightGainBy(rewrite)) continue;
    Fix& fix = fixes.emplace_back(rewrite.id, rewrite.title, rewrite.pass.summary, rewrite.fidelity,
                                  options);
    fix.rewrites = fix.options.skipped.erase(rewrite.pass.name) == 0;
    if (fix.rewrites) fix.options.fixes.push_back(rewrite.id);
  }
  return fixes;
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

struct FixTrial {
  Fix fix;
  bool helps = false;
  size_t originsAfter = 0;
};

/// The fixes that change the model and leave it valid, most helpful first.
std::vector<FixTrial> tryFixes(const Timeline& timeline, Search search, const Progress& progress) {
  const auto before = timeline.can(Can::Edit) ? standingOf(timeline, progress) : std::nullopt;
  if (!before) return {};
  std::vector<FixTrial> trials;
  const SizeReport model = reportSizes(timeline, progress);
  for (Fix& fix : candidates(timeline.options(), *before, model, search)) {
    if (search == Search::OfSizes && !(fix.rewrites && fixPassNamed(fix.id).changesSizes)) continue;
    const TimelinePtr copy = timeline.withOptions(fix.options);
    if (fix.rewrites && !copy->stage(copy->findStage("fix:" + fix.id), progress)->changed) continue;
    const auto after = standingOf(*copy, progress);
    if (!after ||
        after->module->info().invalidNodes.size() > before->module->info().invalidNodes.size())
      continue;
    fix.dynamicOpsAfter = countOps(*after->module).dynamic;
    fix.partitionsAfter = after->prediction.partitions.size();
    fix.offloadedOpsAfter = after->prediction.offloadedOps;
    fix.macsShareAfter = after->prediction.macsShare;
    bool helps = after->improvesOn(*before);
    if (fix.fidelity == Fidelity::OtherSizes)
      helps |= burdenOf(reportSizes(*copy, progress)) < burdenOf(model);
    if (search == Search::OfSizes) helps |= doubtOf(*after->module) < doubtOf(*before->module);
    if (fix.id == "cut-tail") {
      const Loss loss = lossOf(*before->module, *after->module);
      fix.description += ' ' + loss.sentence;
      helps &= !loss.isHeavy;
    }
    trials.push_back({std::move(fix), helps, after->origins});
  }
  std::ranges::stable_sort(trials, {}, [](const FixTrial& trial) {
    const Fix& fix = trial.fix;
    return std::tuple(trial.originsAfter, -fix.macsShareAfter, fix.partitionsAfter, !fix.isExact());
  });
  return trials;
}

TimelinePtr applyExactFixes(TimelinePtr timeline, const Progress& progress) {
  const bool hasTarget = timeline->options().target != nullptr;
  // One at a time, since binding the parameters is what lets the others match.
  while (true) {
    const std::vector<FixTrial> trials =
        tryFixes(*timeline, hasTarget ? Search::Promising : Search::Everything, progress);
    const auto next = std::ranges::find_if(trials, [&](const FixTrial& trial) {
      // Pinning narrows what the model accepts, so only a target that needs it justifies it.
      if (trial.fix.id == "pin-dims")
        return hasTarget && std::ranges::count(standingOf(*timeline, progress)->prediction.rejected,
                                               Rule::DynamicShape, &Rejection::rule) > 0;
      return trial.fix.isExact() && (trial.helps || !hasTarget);
    });
    if (next == trials.end()) return timeline;
    timeline = timeline->withOptions(next->fix.options);
  }
}

}  // namespace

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
  if (!timeline->can(Can::Edit))
    fail("fixes rewrite the model in irscope's own pipeline, so they need the toolchain builtin");
  if (id == "exact") return applyExactFixes(timeline, progress);
  if (id == kSplitFix)
    fail("this fix makes several models, so `irscope split --around-data` writes it");
  const std::vector<FixTrial> trials = tryFixes(*timeline, Search::Everything, progress);
  for (const FixTrial& trial : trials)
    if (trial.fix.id == id) return timeline->withOptions(trial.fix.options);
  fail(timeline->paths().front(), ": no fix '", id, "' applies to it; ",
       trials.empty() ? "none does" : "these do: " + join(trials, ", ", [](const FixTrial& trial) {
                                        return trial.fix.id;
                                      }));
}

}  // namespace irscope
