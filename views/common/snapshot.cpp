#include "views/common/snapshot.h"

#include <algorithm>

#include "core/compiler/ir/printer.h"
#include "views/common/removed_lines.h"

namespace irscope {
namespace {

Changes changesOf(Place base, StageDiff diff) {
  Changes changes{.base = std::move(base), .diff = std::move(diff)};
  for (const NodeId node : changes.diff.added) changes.marks[node] = Mark::Added;
  for (const auto& change : changes.diff.changed) changes.marks[change.after] = Mark::Changed;
  return changes;
}

ListingPtr listingOf(const Place& place, const Progress& progress) {
  if (place.module->isDump() || place.timeline->headers()[place.stage].level != Level::Graph)
    return place.timeline->listing(place.stage, progress);
  return std::make_shared<const Listing>(printBriefly(*place.module));
}

Snapshot snapshotOf(Place place, StagePtr stage, const Progress& progress) {
  const Module& module = *place.module;
  ListingPtr listing = listingOf(place, progress);
  return {.place = std::move(place),
          .stage = std::move(stage),
          .listing = std::move(listing),
          .uses = UseIndex(module),
          .functions = module.functions(),
          .shapes = hasTypes(module) ? findOrigins(module) : ShapeReport()};
}

bool gainsTypes(const Timeline& timeline, size_t from, size_t to, const Progress& progress) {
  return timeline.can(Can::Edit) && !hasTypes(*timeline.stage(from, progress)->module) &&
         hasTypes(*timeline.stage(to, progress)->module);
}

}  // namespace

Mark Snapshot::markOf(NodeId node) const {
  if (!changes) return Mark::None;
  const auto found = changes->marks.find(node);
  return found == changes->marks.end() ? Mark::None : found->second;
}

const Rewrite* Snapshot::rewrite() const {
  return place.rewrites > 0U ? &stage->history.rewrites[*place.rewrites - 1] : nullptr;
}

const ShapeOrigin* Snapshot::originAt(NodeId node) const {
  const auto found = std::ranges::find(shapes.origins, node, &ShapeOrigin::node);
  return found == shapes.origins.end() ? nullptr : &*found;
}

SnapshotPtr takeSnapshot(const TimelinePtr& timeline, size_t stage, const DiffBase& base,
                         const Progress& progress) {
  const StagePtr computed = timeline->stage(stage, progress);
  Snapshot snapshot = snapshotOf({timeline, stage, computed->module}, computed, progress);

  snapshot.remarks = timeline->remarks(stage, progress);

  const size_t other = base.stage.value_or(timeline->stageBefore(stage).value_or(stage));
  // Across a change of language everything differs, which says nothing. So it is with first types.
  const auto& headers = timeline->headers();
  const bool isWanted = base.stage || base.sideBySide ||
                        (headers[other].level == headers[stage].level &&
                         !gainsTypes(*timeline, other, stage, progress));
  if (base.enabled && isWanted && other != stage && other < timeline->size()) {
    Changes changes = changesOf({timeline, other, timeline->stage(other, progress)->module},
                                timeline->diff(other, stage, progress));
    if (!changes.diff.removed.empty() && !base.sideBySide) {
      changes.baseListing = listingOf(changes.base, progress);
      placeRemovedLines(snapshot, changes, progress);
    }
    snapshot.changes = std::move(changes);
  }
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

SnapshotPtr markedAsSideOf(Snapshot snapshot, const StageDiff& diff, bool isEarlier) {
  Changes& changes = snapshot.changes.emplace(snapshot.place);
  for (const NodeId node : isEarlier ? diff.removed : diff.added)
    changes.marks[node] = isEarlier ? Mark::Removed : Mark::Added;
  for (const auto& change : diff.changed)
    changes.marks[isEarlier ? change.before : change.after] = Mark::Changed;
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

SnapshotPtr takeSnapshotWithin(const TimelinePtr& timeline, size_t stage, size_t rewrites,
                               const Progress& progress) {
  const StagePtr whole = timeline->stage(stage, progress);
  rewrites = std::min(rewrites, whole->history.rewrites.size());
  const auto placeAfter = [&](size_t count) {
    return Place{.timeline = timeline,
                 .stage = stage,
                 .module = timeline->afterRewrites(stage, count, progress),
                 .rewrites = count};
  };
  const Place place = placeAfter(rewrites);
  Stage partial = *whole;
  partial.module = place.module;
  partial.counts = countOps(*place.module);
  Snapshot snapshot =
      snapshotOf(place, std::make_shared<const Stage>(std::move(partial)), progress);
  if (rewrites > 0) {
    const Place before = placeAfter(rewrites - 1);
    Changes changes = changesOf(before, diffByIdentity(*before.module, *place.module));
    if (!changes.diff.removed.empty()) changes.baseListing = listingOf(before, progress);
    placeRemovedLines(snapshot, changes, progress);
    snapshot.changes = std::move(changes);
  }
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

}  // namespace irscope
