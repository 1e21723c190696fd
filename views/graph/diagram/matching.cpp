#include "views/graph/diagram/matching.h"

#include "views/common/viewpoint.h"

namespace irscope {
namespace {

/// For each stub, the box that it hangs on and whether it hangs below.
std::vector<std::optional<std::pair<uint32_t, bool>>> mooringsOf(const Diagram& diagram) {
  std::vector<std::optional<std::pair<uint32_t, bool>>> moorings(diagram.boxes.size());
  for (const Link& link : diagram.links) {
    if (diagram.boxes[link.from].kind == BoxKind::Stub) moorings[link.from] = {link.to, false};
    if (diagram.boxes[link.to].kind == BoxKind::Stub) moorings[link.to] = {link.from, true};
  }
  return moorings;
}

class Matcher {
 public:
  Matcher(const Diagram& before, const Diagram& after)
      : before_(before),
        after_(after),
        matching_(before.boxes.size()),
        isTaken_(after.boxes.size()) {}

  BoxMatching run(const Progress& progress) {
    const Place& from = before_.snapshot->place;
    const Place& to = after_.snapshot->place;
    if (from.timeline == to.timeline && from.module != to.module &&
        !to.timeline->can(Can::StableIds)) {
      // A log renumbers its values.
      matchByNode([&](NodeId node) { return follow(from.at(node), to, progress); });
      matchGhostsByNode();
    } else {
      // A replacement has the name of the op that it replaces, and so gets its place, not the
      // ghost.
      KeyedQueue byKey(before_.boxes.size(), [&](uint32_t index) {
        const GraphBox& box = before_.boxes[index];
        return box.kind == BoxKind::Stub ? std::nullopt : std::optional(box.key);
      });
      matchByKey(byKey, false);
      if (sharesIds(from, to)) matchByNode([](NodeId node) { return node; });
      matchByKey(byKey, true);
    }
    matchStubs();
    return std::move(matching_);
  }

 private:
  void pair(uint32_t before, uint32_t after) {
    if (matching_[before] || isTaken_[after]) return;
    matching_[before] = after;
    isTaken_[after] = true;
  }

  void matchByKey(KeyedQueue& byKey, bool ghosts) {
    for (const GraphBox& box : after_.boxes)
      if (box.isGhost == ghosts && box.kind != BoxKind::Stub)
        if (const auto before = byKey.take(box.key)) pair(*before, after_.indexOfBox(box));
  }

  void matchByNode(const auto& successorOf) {
    for (const GraphBox& box : before_.boxes) {
      if (box.isGhost || box.kind == BoxKind::Stub || matching_[before_.indexOfBox(box)]) continue;
      // A group and its first op take each other's place.
      const NodeId node = successorOf(before_.membersOf(box).front());
      const GraphBox* now = after_.boxOf(node);
      const bool isAlike = now && (now->kind == box.kind || (holdsOps(box) && holdsOps(*now)));
      if (isAlike && (now->node == node || now->kind != BoxKind::Op))
        pair(before_.indexOfBox(box), after_.indexOfBox(*now));
    }
  }

  void matchGhostsByNode() {
    const auto& changes = after_.snapshot->changes;
    if (!changes || changes->base.stage != before_.snapshot->place.stage) return;
    for (const GraphBox& box : after_.boxes) {
      const GraphBox* was = box.isGhost ? before_.boxOf(box.node) : nullptr;
      if (was && was->kind == box.kind) pair(before_.indexOfBox(*was), after_.indexOfBox(box));
    }
  }

  void matchStubs() {
    const auto keyOf = [](uint32_t box, bool isBelow) {
      return size_t{box} * 2 + (isBelow ? 1 : 0);
    };
    const auto before = mooringsOf(before_);
    KeyedQueue stubs(before.size(), [&](uint32_t stub) -> std::optional<size_t> {
      if (!before[stub] || !matching_[before[stub]->first]) return std::nullopt;
      return keyOf(*matching_[before[stub]->first], before[stub]->second);
    });
    const auto after = mooringsOf(after_);
    for (uint32_t stub = 0; stub < after.size(); ++stub)
      if (after[stub])
        if (const auto was = stubs.take(keyOf(after[stub]->first, after[stub]->second)))
          pair(*was, stub);
  }

  const Diagram& before_;
  const Diagram& after_;
  BoxMatching matching_;
  std::vector<bool> isTaken_;
};

}  // namespace

BoxMatching matchBoxes(const Diagram& before, const Diagram& after, const Progress& progress) {
  return Matcher(before, after).run(progress);
}

}  // namespace irscope
