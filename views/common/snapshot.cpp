#include "views/common/snapshot.h"

#include <algorithm>
#include <unordered_set>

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

Changes changesSince(size_t base, const Snapshot& snapshot, const Progress& progress) {
  const Timeline& timeline = snapshot.timeline();
  Changes changes{.base = {snapshot.place.timeline, base, timeline.stage(base, progress)->module},
                  .diff = timeline.diff(base, snapshot.place.stage, progress)};
  for (const NodeId node : changes.diff.added) changes.marks[node] = Mark::Added;
  for (const auto& change : changes.diff.changed) changes.marks[change.after] = Mark::Changed;
  if (!changes.diff.removed.empty()) changes.baseListing = timeline.listing(base, progress);
  RemovalPlacer(snapshot, changes, progress).placeAll();
  return changes;
}

}  // namespace

NodeId follow(const Place& from, const Place& to, const Progress& progress) {
  if (from.node == NodeId::None) return NodeId::None;
  if (!from.module) {
    const ModulePtr module = from.timeline->stage(from.stage, progress)->module;
    return follow({from.timeline, from.stage, module, from.node}, to, progress);
  }
  if (!from.module->find(from.node)) return NodeId::None;
  if (from.module == to.module) return from.node;
  if (from.module->node(from.node).role == Role::Function || from.timeline != to.timeline)
    return followByName(from, *to.module);
  return to.timeline->follow(from.node, from.stage, to.stage, progress);
}

Mark Snapshot::markOf(NodeId node) const {
  if (!changes) return Mark::None;
  const auto found = changes->marks.find(node);
  return found == changes->marks.end() ? Mark::None : found->second;
}

const ShapeOrigin* Snapshot::originAt(NodeId node) const {
  const auto found = std::ranges::find(shapes.origins, node, &ShapeOrigin::node);
  return found == shapes.origins.end() ? nullptr : &*found;
}

SnapshotPtr takeSnapshot(const TimelinePtr& timeline, size_t stage, const DiffBase& base,
                         const Progress& progress) {
  const StagePtr computed = timeline->stage(stage, progress);
  const Module& module = *computed->module;
  Snapshot snapshot{.place = {timeline, stage, computed->module},
                    .stage = computed,
                    .listing = timeline->listing(stage, progress),
                    .uses = UseIndex(module),
                    .functions = module.functions()};
  if (hasTypes(module)) snapshot.shapes = findOrigins(module);

  const size_t other = base.stage.value_or(stage == 0 ? 0 : stage - 1);
  if (base.enabled && other != stage && other < timeline->size())
    snapshot.changes = changesSince(other, snapshot, progress);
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
