#include "views/findings/offers.h"

#include <QStringList>

#include <cctype>

#include "core/compiler/analysis/stage_cost.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

/// Beyond these, two runs of the model are more than the user bargained for by opening it.
constexpr int64_t kMaxWeightsRunUnasked = int64_t{128} << 20U;
constexpr int64_t kMaxOpsRunUnasked = 2000;

QString proofOf(const Offer& offer) {
  std::string claim = fidelityOf(offer.fix.id, offer.fix.exact);
  claim.front() = static_cast<char>(std::toupper(claim.front()));
  switch (offer.proof) {
    case Proof::NotNeeded:
      return {};
    case Proof::OnRequest:
      return qcat(' ', claim, "; not checked by running yet.");
    case Proof::Pending:
      return qcat(' ', claim, "; running the model both ways…");
    case Proof::Done:
      break;
  }
  if (!offer.check.failure.empty()) return qcat(' ', claim, "; ", describe(offer.check), '.');
  return qcat(' ', offer.isRefuted() ? "Should be exact, but" : cat(claim, ':'), " run both ways, ",
              describe(offer.check), '.');
}

}  // namespace

std::string fidelityOf(const std::string& fixId, bool exact) {
  if (exact) return "exact";
  // A cut model computes less, but no less exactly.
  return fixId == "cut-tail" ? "other outputs" : "approximate";
}

Offers collectOffers(const Report& report, const Progress& progress) {
  const Timeline& timeline = *report.place.timeline;
  if (!timeline.isModel())
    return {.excuse = "A log cannot be changed. Open the ONNX model to try fixes on it."};
  const StagePtr stage = timeline.stage(report.place.stage, progress);
  Offers offers{.before = Offers::Baseline{stage->counts.dynamic},
                .excuse = "No known fix would help this model any further."};
  if (const auto& prediction = report.prediction)
    offers.before = {stage->counts.dynamic,         true,
                     prediction->partitions.size(), prediction->offloadedOps,
                     prediction->macsShare,         prediction->shareBasis};

  const bool isSmall = stage->counts.ops <= kMaxOpsRunUnasked &&
                       costOf(*stage->module).weightBytes <= kMaxWeightsRunUnasked;
  for (Fix& fix : proposeFixes(timeline, progress)) {
    Proof proof = isSmall ? Proof::Pending : Proof::OnRequest;
    if (fix.exact && !fix.rewrites) proof = Proof::NotNeeded;
    offers.fixes.push_back({std::move(fix), proof});
  }
  return offers;
}

QString effectOf(const Offer& offer, const Offers::Baseline& before) {
  const Fix& fix = offer.fix;
  QStringList parts;
  const auto change = [&](std::string_view what, const auto& from, const auto& to) {
    if (from != to) parts << qcat(what, ' ', from, " → ", to);
  };
  change("dynamic ops", before.dynamicOps, fix.dynamicOpsAfter);
  if (before.hasTarget) {
    change("partitions", before.partitions, fix.partitionsAfter);
    change("ops offloaded", before.offloadedOps, fix.offloadedOpsAfter);
    change("MACs offloaded", percent(before.macsShare), percent(fix.macsShareAfter));
  }
  return (parts.isEmpty() ? "no gain on its own" : parts.join(", ")) + '.' + proofOf(offer);
}

}  // namespace irscope
