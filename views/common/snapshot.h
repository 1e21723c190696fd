#pragma once

#include <optional>
#include <unordered_map>

#include "core/compiler/analysis/origins.h"
#include "core/compiler/timeline/place.h"

namespace irscope {

/// The stage that the one on show is compared with.
struct DiffBase {
  bool enabled = true;
  /// Empty for the stage before.
  std::optional<size_t> stage;
  /// Whether the base has views of its own, so that what was removed need not be shown in line.
  bool sideBySide = false;
};

enum class Mark : uint8_t { None, Added, Changed, Removed };

/// A line of the base's text, to be shown struck out above a line of this stage's.
struct RemovedLine {
  size_t above = 0;
  size_t baseLine = 0;
  NodeId node = NodeId::None;

  auto operator<=>(const RemovedLine&) const = default;
};

struct Changes {
  Place base;
  ListingPtr baseListing;
  StageDiff diff;
  /// The added and changed nodes.
  std::unordered_map<NodeId, Mark> marks;
  /// Sorted.
  std::vector<RemovedLine> removedLines;
};

/// All that the views need to show one stage. Immutable, so jobs may share it.
struct Snapshot {
  /// Its node is `None`.
  Place place;
  StagePtr stage;
  ListingPtr listing;
  UseIndex uses;
  std::vector<const Node*> functions;
  ShapeReport shapes;
  /// Empty where there is nothing to compare with.
  std::optional<Changes> changes;
  /// What a log says of the stage.
  std::vector<Remark> remarks;

  const Module& module() const { return *place.module; }
  const Timeline& timeline() const { return *place.timeline; }
  const StageHeader& header() const { return timeline().headers()[place.stage]; }
  /// Whether `listing` is that of `printBriefly`.
  bool isBrief() const { return !module().isDump() && header().level == Level::Graph; }
  Mark markOf(NodeId node) const;
  /// Within a pass, the rewrite that was just made, which `changes` then shows; else null. Views
  /// light the nodes that it matched, some of which are only in the base.
  const Rewrite* rewrite() const;
  /// Null unless shapes stop being static at `node`.
  const ShapeOrigin* originAt(NodeId node) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

SnapshotPtr takeSnapshot(const TimelinePtr& timeline, size_t stage, const DiffBase& base,
                         const Progress& progress);

/// A stage by itself, marked with what a diff says of it as its earlier side, or as its later one.
SnapshotPtr markedAsSideOf(Snapshot snapshot, const StageDiff& diff, bool isEarlier);

/// A stage of a model after only `rewrites` of its pass's rewrites, compared with the moment
/// before.
SnapshotPtr takeSnapshotWithin(const TimelinePtr& timeline, size_t stage, size_t rewrites,
                               const Progress& progress);

}  // namespace irscope
