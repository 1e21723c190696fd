#include "views/findings/offers.h"

#include <QStringList>

#include "views/common/strings.h"

namespace irscope {

Offers collectOffers(const Report& report, const Progress& progress) {
  const Timeline& timeline = *report.place.timeline;
  if (!timeline.isModel())
    return {.excuse = "A log cannot be changed. Open the ONNX model to try fixes on it."};
  Offers offers{.before = {timeline.stage(report.place.stage, progress)->counts.dynamic},
                .excuse = "No known fix would help this model any further."};
  if (const auto& prediction = report.prediction)
    offers.before = {offers.before.dynamicOps, true, prediction->partitions.size(),
                     prediction->offloadedOps, prediction->macsShare};
  for (Fix& fix : proposeFixes(timeline, progress)) offers.fixes.push_back({std::move(fix)});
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
  const QString effect = parts.isEmpty() ? "no gain on its own" : parts.join(", ");
  if (fix.exact) return effect + '.';
  return effect + ". Approximate: " +
         (offer.measuredError.isEmpty() ? "measuring the error…" : offer.measuredError);
}

}  // namespace irscope
