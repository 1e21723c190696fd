#include "core/session/offers.h"

#include <cctype>

#include "core/compiler/analysis/stage_cost.h"
#include "core/session/placement_findings.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Beyond these, two runs of the model are more than the user bargained for by opening it.
constexpr int64_t kMaxWeightsRunUnasked = int64_t{128} << 20U;
constexpr int64_t kMaxOpsRunUnasked = 2000;

std::string proofOf(const Offer& offer) {
  std::string claim(nameOf(offer.fix.fidelity));
  claim.front() = static_cast<char>(std::toupper(claim.front()));
  switch (offer.proof) {
    case Proof::NotNeeded:
      return {};
    case Proof::OnRequest:
      return cat(' ', claim, "; not checked by running yet.");
    case Proof::Pending:
      return cat(' ', claim, "; running the model both ways…");
    case Proof::Done:
      break;
  }
  if (!offer.check.failure.empty()) return cat(' ', claim, "; ", describe(offer.check), '.');
  if (offer.fix.fidelity == Fidelity::OtherSizes)
    return cat(" Run both ways, ", describe(offer.check), '.');
  return cat(' ', offer.isRefuted() ? "Should be exact, but" : cat(claim, ':'), " run both ways, ",
             describe(offer.check), '.');
}

}  // namespace

Offers collectOffers(const Report& report, const Progress& progress) {
  const Timeline& timeline = *report.place.timeline;
  if (timeline.outsideCompiler() != nullptr)
    return {.excuse =
                "Fixes are part of irscope's own pipeline. Choose that toolchain to try them."};
  if (!timeline.can(Can::Fix))
    return {.excuse = "A log cannot be changed. Open the model to try fixes on it."};
  const StagePtr stage = timeline.stage(report.place.stage, progress);
  Offers offers{.before = Offers::Baseline{stage->counts.dynamic},
                .excuse = "No known fix would help this model any further."};
  if (!timeline.options().reports.empty() && !timeline.options().target)
    offers.excuse =
        "A report cannot tell what a fix would gain. Choose a target or a toolchain to try fixes.";
  // Fixes are tried without the reports.
  if (const auto& placement =
          timeline.options().reports.empty() ? report.placement : report.predicted)
    offers.before = {stage->counts.dynamic,
                     true,
                     placement->partitionCount(),
                     placement->offloadedOps,
                     placement->macsShare,
                     placement->shareBasis,
                     sourceOf(*placement, timeline.options()),
                     placement->observed.has_value(),
                     placement->cpuLayers(),
                     placement->isRefused()};

  const bool isSmall = stage->counts.ops <= kMaxOpsRunUnasked &&
                       costOf(*stage->module).weightBytes <= kMaxWeightsRunUnasked;
  for (Fix& fix : proposeFixes(timeline, progress)) {
    Proof proof = isSmall ? Proof::Pending : Proof::OnRequest;
    if (fix.split || (fix.isExact() && !fix.rewrites)) proof = Proof::NotNeeded;
    offers.fixes.push_back({std::move(fix), proof});
  }
  return offers;
}

std::string effectOf(const Offer& offer, const Offers::Baseline& before) {
  const Fix& fix = offer.fix;
  std::vector<std::string> parts;
  const auto change = [&](std::string_view what, const auto& from, const auto& to) {
    if (from != to) parts.push_back(cat(what, ' ', from, " → ", to));
  };
  change("dynamic ops", before.dynamicOps, fix.dynamicOpsAfter);
  if (before.isRefused && !fix.isRefusedAfter) parts.emplace_back("the model is accepted");
  if (fix.isRefusedAfter) {
    parts.emplace_back("the model is still refused");
  } else if (before.hasTarget) {
    change("partitions", before.partitions, fix.partitionsAfter);
    if (!before.isObserved)
      change("ops offloaded", before.offloadedOps, fix.offloadedOpsAfter);
    else if (!before.isRefused)
      change("layers on the CPU", before.cpuLayers, fix.cpuLayersAfter);
    change("MACs offloaded", percent(before.macsShare), percent(fix.macsShareAfter));
  }
  if (parts.empty())
    parts.emplace_back(before.hasTarget ? "by itself, it offloads no more"
                                        : "as many ops stay dynamic");
  return join(parts, ", ") + (before.isObserved ? ", as " + before.source : "") + '.' +
         proofOf(offer);
}

}  // namespace irscope
