#include "core/session/report.h"

#include "core/compiler/analysis/inference.h"
#include "core/compiler/partition/builtin_profiles.h"

namespace irscope {

size_t reportedStage(const Timeline& timeline, size_t shown) {
  return timeline.can(Can::Edit) ? timeline.defaultStage() : shown;
}

ReportPtr reportOn(Place place, const Progress& progress) {
  const Timeline& timeline = *place.timeline;
  place.module = timeline.stage(place.stage, progress)->module;
  Report report{place, collectFindings(timeline, place.stage, progress)};
  report.prediction = timeline.placement(place.stage, progress);
  return std::make_shared<const Report>(std::move(report));
}

std::vector<TargetOutlook> outlooksFor(const Timeline& timeline, size_t stage, bool isRecompiled,
                                       const Progress& progress) {
  const ModulePtr asItIs = withTypes(timeline.stage(stage, progress)->module);
  std::vector<TargetOutlook> outlooks;
  for (const BuiltinProfile& profile : builtinProfiles()) {
    progress.throwIfCancelled();
    PipelineOptions options = timeline.options();
    options.target = loadTarget(std::string(profile.name));
    Partitioning prediction =
        isRecompiled && timeline.can(Can::Edit)
            ? timeline.withOptions(options, progress)->placement(stage, progress).value()
            : predictPartitions(*asItIs, *options.target);
    outlooks.push_back({options.target, std::move(prediction)});
  }
  return outlooks;
}

}  // namespace irscope
