#include "core/session/report.h"

#include "core/compiler/partition/builtin_profiles.h"
#include "core/session/overview.h"

namespace irscope {

size_t reportedStage(const Timeline& timeline, size_t shown) {
  if (timeline.observesPlacement()) return timeline.placedStage();
  return timeline.can(Can::Fix) ? timeline.defaultStage() : shown;
}

size_t placedStageFor(const Timeline& timeline, size_t shown) {
  const bool isUsual = shown == timeline.defaultStage() || shown < timeline.convertedStage();
  return timeline.observesPlacement() || isUsual ? timeline.placedStage() : shown;
}

Report placementOf(const TimelinePtr& timeline, size_t stage, const Progress& progress) {
  const Place place{timeline, stage, timeline->stage(stage, progress)->module};
  Report report{.place = place, .placed = place, .placement = timeline->placement(stage, progress)};
  if (report.placement && report.placement->observed)
    report.predicted = timeline->prediction(stage, progress);
  return report;
}

ReportPtr reportOn(Place place, const Progress& progress) {
  const Timeline& timeline = *place.timeline;
  place.module = timeline.stage(place.stage, progress)->module;
  Report report = placementOf(place.timeline, placedStageFor(timeline, place.stage), progress);
  report.place = place;
  report.findings = collectFindings(timeline, place.stage, &report, progress);
  report.overview = overviewOf(timeline, place.stage, progress);
  return std::make_shared<const Report>(std::move(report));
}

std::vector<TargetOutlook> outlooksFor(const Timeline& timeline, std::optional<size_t> stage,
                                       const Progress& progress) {
  std::vector<TargetOutlook> outlooks;
  for (const BuiltinProfile& profile : builtinProfiles()) {
    progress.throwIfCancelled();
    PipelineOptions options = timeline.options();
    options.target = loadTarget(std::string(profile.name));
    const TimelinePtr aimed = timeline.withOptions(options, progress);
    outlooks.push_back({options.target,
                        aimed->prediction(stage.value_or(aimed->placedStage()), progress).value()});
  }
  return outlooks;
}

}  // namespace irscope
