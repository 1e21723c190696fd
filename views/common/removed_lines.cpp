#include "views/common/removed_lines.h"

#include <algorithm>
#include <unordered_set>

namespace irscope {
namespace {

/// A removed op with a long body is shown by its first lines.
constexpr size_t kMaxLinesPerRemoval = 12;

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

}  // namespace

void placeRemovedLines(const Snapshot& snapshot, Changes& changes, const Progress& progress) {
  RemovalPlacer(snapshot, changes, progress).placeAll();
}

}  // namespace irscope
