#include "views/common/snapshot.h"

#include <algorithm>
#include <unordered_set>

#include "core/compiler/ir/printer.h"

namespace irscope {
namespace {

/// A removed op with a long body is shown by its first lines.
constexpr size_t kMaxLinesPerRemoval = 12;

NodeId followByName(const Place& from, const Module& to) {
  const auto functionName = [](const Module& module, NodeId node) {
    const Node* function = enclosingFunction(module, node);
    return function ? function->name : std::string();
  };
  const Node& wanted = from.module->node(from.node);
  const std::string function = functionName(*from.module, from.node);
  const auto matches = [&](const Node* node) {
    return node && node->name == wanted.name && (!wanted.name.empty() || node->op == wanted.op) &&
           functionName(to, node->id) == function;
  };
  if (matches(to.find(from.node))) return from.node;
  const auto nodes = to.allNodes();
  const auto found = std::ranges::find_if(nodes, matches);
  return found == nodes.end() ? NodeId::None : (*found)->id;
}

/// What a node is after, or was before, some of a pass's rewrites.
NodeId alongRewrites(NodeId node, const std::vector<Rewrite>& rewrites, size_t from, size_t to) {
  for (size_t index = from; index < to; ++index) {
    const Rewrite& rewrite = rewrites[index];
    if (std::ranges::count(rewrite.erased, node) == 0) continue;
    if (rewrite.replaced.empty()) return NodeId::None;
    const auto own =
        std::ranges::find(rewrite.replaced, node, [](const auto& pair) { return pair.first.node; });
    node = (own != rewrite.replaced.end() ? *own : rewrite.replaced.front()).second.node;
  }
  for (size_t index = from; index > to; --index) {
    const Rewrite& rewrite = rewrites[index - 1];
    if (std::ranges::count(rewrite.created, node) > 0)
      node = rewrite.matched.empty() ? NodeId::None : rewrite.matched.front();
  }
  return node;
}

/// Where either place is within a pass: out of the one, across the stages, and into the other.
NodeId followWithinPasses(const Place& from, const Place& to, const Progress& progress) {
  const Timeline& timeline = *to.timeline;
  const bool isGraph = timeline.headers()[from.stage].level == Level::Graph &&
                       timeline.headers()[to.stage].level == Level::Graph;
  if (isGraph && to.module->find(from.node)) return from.node;

  const StagePtr left = timeline.stage(from.stage, progress);
  const StagePtr entered = timeline.stage(to.stage, progress);
  const std::vector<Rewrite>& leaving = left->history.rewrites;
  const std::vector<Rewrite>& entering = entered->history.rewrites;
  const size_t start = from.rewrites.value_or(leaving.size());
  const size_t end = to.rewrites.value_or(entering.size());
  NodeId node = from.node;
  if (from.stage == to.stage) {
    node = alongRewrites(node, leaving, start, end);
  } else if (from.stage < to.stage) {
    node = alongRewrites(node, leaving, start, leaving.size());
    node = timeline.follow(node, from.stage, to.rewrites ? to.stage - 1 : to.stage, progress);
    if (to.rewrites) node = alongRewrites(node, entering, 0, end);
  } else {
    if (from.rewrites) node = alongRewrites(node, leaving, start, 0);
    node = timeline.follow(node, from.rewrites ? from.stage - 1 : from.stage, to.stage, progress);
    node = alongRewrites(node, entering, entering.size(), end);
  }
  return to.module->find(node) ? node : NodeId::None;
}

/// Puts the text of each removed op next to a neighbour that survived.
class RemovalPlacer {
 public:
  RemovalPlacer(const Snapshot& snapshot, Changes& changes, const Progress& progress)
      : snapshot_(snapshot),
        changes_(changes),
        progress_(progress),
        removed_(changes.diff.removed.begin(), changes.diff.removed.end()) {}

  void placeAll() {
    if (removed_.empty()) return;
    for (const Node* owner : changes_.base.module->allNodes()) {
      if (removed_.contains(owner->id) || owner->role == Role::Group) continue;
      for (const Region& region : owner->regions)
        for (const Block& block : region.blocks) placeBlock(*owner, block);
    }
    auto& lines = changes_.removedLines;
    std::ranges::sort(lines);
    const auto repeats = std::ranges::unique(lines, {}, &RemovedLine::baseLine);
    lines.erase(repeats.begin(), repeats.end());
  }

 private:
  void placeBlock(const Node& owner, const Block& block) {
    const Listing& listing = *snapshot_.listing;
    std::vector<NodeId> pending;
    NodeId survivor = NodeId::None;
    for (const Node* node : changes_.base.module->ungrouped(block)) {
      if (removed_.contains(node->id)) {
        pending.push_back(node->id);
      } else if (node->isOp()) {
        survivor = node->id;
        if (pending.empty()) continue;
        if (const Span* next = spanNow(survivor)) put(pending, listing.lineAt(next->begin));
      }
    }
    if (pending.empty()) return;
    if (const Span* last = spanNow(survivor)) {
      put(pending, listing.lineAt(last->end - 1) + 1);
    } else if (const Span* around = spanNow(owner.id)) {
      put(pending, listing.lineAt(around->begin) + 1);
    }
  }

  const Span* spanNow(NodeId before) const {
    const NodeId now = follow(changes_.base.at(before), snapshot_.place, progress_);
    const Span* span = now == NodeId::None ? nullptr : snapshot_.listing->definitionOf(now);
    return span && span->end > span->begin ? span : nullptr;
  }

  void put(std::vector<NodeId>& nodes, size_t above) {
    const Listing& listing = *changes_.baseListing;
    for (const NodeId node : nodes) {
      const Span* span = listing.definitionOf(node);
      if (!span || span->end == span->begin) continue;
      const size_t first = listing.lineAt(span->begin);
      const size_t end = std::min(listing.lineAt(span->end - 1) + 1, first + kMaxLinesPerRemoval);
      for (size_t line = first; line < end; ++line)
        changes_.removedLines.push_back({above, line, node});
    }
    nodes.clear();
  }

  const Snapshot& snapshot_;
  Changes& changes_;
  const Progress& progress_;
  std::unordered_set<NodeId> removed_;
};

Changes changesOf(Place base, StageDiff diff) {
  Changes changes{.base = std::move(base), .diff = std::move(diff)};
  for (const NodeId node : changes.diff.added) changes.marks[node] = Mark::Added;
  for (const auto& change : changes.diff.changed) changes.marks[change.after] = Mark::Changed;
  return changes;
}

Snapshot snapshotOf(Place place, StagePtr stage, ListingPtr listing) {
  const Module& module = *place.module;
  return {.place = std::move(place),
          .stage = std::move(stage),
          .listing = std::move(listing),
          .uses = UseIndex(module),
          .functions = module.functions(),
          .shapes = hasTypes(module) ? findOrigins(module) : ShapeReport()};
}

}  // namespace

NodeId follow(const Place& from, const Place& to, const Progress& progress) {
  if (from.node == NodeId::None) return NodeId::None;
  if (!from.module) {
    Place whole = from;
    whole.module = from.rewrites
                       ? from.timeline->afterRewrites(from.stage, *from.rewrites, progress)
                       : from.timeline->stage(from.stage, progress)->module;
    return follow(whole, to, progress);
  }
  if (!from.module->find(from.node)) return NodeId::None;
  if (from.module == to.module) return from.node;
  if (from.module->node(from.node).role == Role::Function || from.timeline != to.timeline)
    return followByName(from, *to.module);
  if (from.rewrites || to.rewrites) return followWithinPasses(from, to, progress);
  return to.timeline->follow(from.node, from.stage, to.stage, progress);
}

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
  Snapshot snapshot =
      snapshotOf({timeline, stage, computed->module}, computed, timeline->listing(stage, progress));

  const size_t other = base.stage.value_or(stage == 0 ? 0 : stage - 1);
  // Across a change of language everything differs, which says nothing.
  const auto& headers = timeline->headers();
  const bool isWanted =
      base.stage || base.sideBySide || headers[other].level == headers[stage].level;
  if (base.enabled && isWanted && other != stage && other < timeline->size()) {
    Changes changes = changesOf({timeline, other, timeline->stage(other, progress)->module},
                                timeline->diff(other, stage, progress));
    if (!changes.diff.removed.empty() && !base.sideBySide) {
      changes.baseListing = timeline->listing(other, progress);
      RemovalPlacer(snapshot, changes, progress).placeAll();
    }
    snapshot.changes = std::move(changes);
  }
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
  Snapshot snapshot = snapshotOf(place, std::make_shared<const Stage>(std::move(partial)),
                                 std::make_shared<const Listing>(print(*place.module)));
  if (rewrites > 0) {
    const Place before = placeAfter(rewrites - 1);
    Changes changes = changesOf(before, diffByIdentity(*before.module, *place.module));
    if (!changes.diff.removed.empty())
      changes.baseListing = std::make_shared<const Listing>(print(*before.module));
    RemovalPlacer(snapshot, changes, progress).placeAll();
    snapshot.changes = std::move(changes);
  }
  return std::make_shared<const Snapshot>(std::move(snapshot));
}

bool hasTypes(const Module& module) {
  return module.info().format != Format::Onnx || module.info().inferred;
}

NodeId findNode(const Module& module, std::string_view name) {
  // Names such as "%12" repeat in every function: the entry's come first.
  auto nodes = module.entry() ? module.descendants(*module.entry()) : std::vector<const Node*>();
  std::ranges::copy(module.allNodes(), std::back_inserter(nodes));
  for (const Node* node : nodes)
    if (node->name == name && node->role != Role::Group) return node->id;
  for (const Node* node : nodes)
    for (const Result& result : node->results)
      if (result.name == name && node->role != Role::Group) return node->id;
  return NodeId::None;
}

const Node* enclosingFunction(const Module& module, NodeId node) {
  for (; node != NodeId::None; node = module.parent(node))
    if (module.node(node).role == Role::Function) return &module.node(node);
  return nullptr;
}

}  // namespace irscope
