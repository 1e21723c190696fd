#pragma once

#include "core/compiler/partition/partitioning.h"
#include "core/compiler/timeline/place.h"
#include "core/session/findings.h"

namespace irscope {

/// What is wrong with the open document: with the graph that the partitioner sees for a model, and
/// with the stage on show for a log.
struct Report {
  Place place;
  std::vector<Finding> findings;
  /// What the file is. Only `reportOn` sets it.
  Finding overview;
  /// The stage that the placement is of.
  Place placed;
  /// Empty without a target, a report or a vendor's toolchain.
  std::optional<Partitioning> placement;
  /// The target's, where `placement` is observed.
  std::optional<Partitioning> predicted;
};

using ReportPtr = std::shared_ptr<const Report>;

/// The stage whose report goes with the one on show.
size_t reportedStage(const Timeline& timeline, size_t shown);
ReportPtr reportOn(Place place, const Progress& progress);
/// The stage whose placement goes with the one on show.
size_t placedStageFor(const Timeline& timeline, size_t shown);
/// Just the placement of a stage, with no findings.
Report placementOf(const TimelinePtr& timeline, size_t stage, const Progress& progress);

/// What a built-in target would take of a stage.
struct TargetOutlook {
  TargetPtr target;
  Partitioning prediction;
};

/// One for each built-in target, as if it were chosen. Without a `stage`, each judges the graph
/// that its toolchain would be given.
std::vector<TargetOutlook> outlooksFor(const Timeline& timeline, std::optional<size_t> stage,
                                       const Progress& progress);

}  // namespace irscope
