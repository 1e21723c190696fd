#pragma once

#include "core/compiler/partition/prediction.h"
#include "core/compiler/timeline/place.h"
#include "core/session/findings.h"

namespace irscope {

/// What is wrong with the open document: with the graph that the partitioner sees for a model, and
/// with the stage on show for a log.
struct Report {
  Place place;
  std::vector<Finding> findings;
  /// Empty without a target.
  std::optional<Partitioning> prediction;
};

using ReportPtr = std::shared_ptr<const Report>;

/// The stage whose report goes with the one on show.
size_t reportedStage(const Timeline& timeline, size_t shown);
ReportPtr reportOn(Place place, const Progress& progress);

/// What a built-in target would take of a stage.
struct TargetOutlook {
  TargetPtr target;
  Partitioning prediction;
};

/// One for each built-in target. `isRecompiled` lets each target shape the passes before the stage.
std::vector<TargetOutlook> outlooksFor(const Timeline& timeline, size_t stage, bool isRecompiled,
                                       const Progress& progress);

}  // namespace irscope
