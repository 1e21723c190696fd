#include "views/graph/paint/emphasis.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "views/common/marks.h"

namespace irscope {
namespace {

/// Of a logarithmic scale: errors below this share of the worst are all alike.
constexpr double kSmallestShare = 1e-6;
/// A node may owe its `?` to hundreds of origins; these are the worst.
constexpr size_t kMaxLitOrigins = 8;

bool isAbout(const ReportPtr& report, const Snapshot& snapshot) {
  return report && report->placement &&
         (report->placed.module == snapshot.place.module ||
          report->place.module == snapshot.place.module);
}

/// With the ops that our passes made of them. Empty unless the report is of that stage.
std::unordered_set<NodeId> rejectedNodes(const ReportPtr& report, const Snapshot& snapshot) {
  std::unordered_set<NodeId> rejected;
  if (!isAbout(report, snapshot)) return rejected;
  for (const Rejection& rejection : report->placement->rejected) rejected.insert(rejection.node);
  if (report->placed.module == snapshot.place.module) return rejected;
  for (const Node* node : snapshot.module().allNodes())
    if (std::ranges::any_of(node->sources, [&](NodeId id) { return rejected.contains(id); }))
      rejected.insert(node->id);
  return rejected;
}

class Emphasizer {
 public:
  Emphasizer(const Diagram& diagram, Emphasis& emphasis)
      : diagram_(diagram),
        snapshot_(*diagram.snapshot),
        emphasis_(emphasis),
        interest_(emphasis.interest),
        looks_(emphasis.looks) {}

  void tintPartitions() {
    const auto predicted = predictedPartitions(interest_.report, snapshot_);
    const auto partitionOf = [&](NodeId node) {
      const auto found = predicted.find(node);
      return found == predicted.end() ? -1 : found->second;
    };
    const std::unordered_set<NodeId> rejected = rejectedNodes(interest_.report, snapshot_);
    forEachBox([&](const GraphBox& box, BoxLook& look) {
      look.partition = box.partition;
      if (!holdsOps(box) || box.isGhost || (predicted.empty() && rejected.empty())) return;
      // An op that the toolchain folds away is in neither.
      std::set<int> partitions;
      uint32_t offloaded = 0;
      uint32_t left = 0;
      for (const NodeId member : diagram_.membersOf(box)) {
        left += rejected.contains(member) ? 1 : 0;
        if (partitionOf(member) < 0) continue;
        partitions.insert(partitionOf(member));
        ++offloaded;
      }
      if (box.partition < 0 && box.kind == BoxKind::Op) look.partition = partitionOf(box.node);
      if (box.partition < 0 && partitions.size() == 1 && left == 0)
        look.partition = *partitions.begin();
      const bool isLarge = box.kind == BoxKind::Group && !diagram_.groups[box.closedGroup].isAtom();
      if (!isLarge && (offloaded == 0 || left == 0)) return;
      look.offloaded = offloaded;
      look.judged = offloaded + left;
    });
  }

  void lightOrigins(const Progress& progress) {
    const Node* node = snapshot_.module().find(interest_.selected);
    if (!node || diagram_.isControlFlow) return;
    // Sizes that follow from the inputs are no mystery, and nearly every op may have them.
    const auto isUnknown = [](const Result& result) { return result.type.hasUnknown(); };
    if (!snapshot_.originAt(node->id) && std::ranges::none_of(node->results, isUnknown)) return;
    const NodeId asked =
        node->results.empty() ? node->id : snapshot_.module().throughGroups(node->result()).node;
    std::vector<const ShapeOrigin*> origins = snapshot_.shapes.originsOf(asked);
    origins.resize(std::min(origins.size(), kMaxLitOrigins));
    if (origins.empty()) return;
    for (const NodeId op : snapshot_.shapes.affectedBy(snapshot_.module(), origins))
      emphasis_.affected.insert(op);
    for (const ShapeOrigin* origin : origins) {
      progress.throwIfCancelled();
      for (const NodeId step : pathFromOrigin(snapshot_.module(), snapshot_.shapes, *origin, asked))
        emphasis_.path.insert(step);
    }
    forEachBox([&](const GraphBox& box, BoxLook& look) {
      const auto holdsAny = [&](const std::unordered_set<NodeId>& nodes) {
        return !box.isGhost && std::ranges::any_of(diagram_.membersOf(box),
                                                   [&](NodeId id) { return nodes.contains(id); });
      };
      look.isOnPath = holdsAny(emphasis_.path);
      look.isFaded = holdsOps(box) && !look.isOnPath && !holdsAny(emphasis_.affected);
    });
  }

  void trace(const GraphBox& start) {
    std::vector<Link> links;
    for (const Link& link : diagram_.links)
      if (!link.isGhost) links.push_back({link.from, link.to});
    for (const auto& [from, to] : diagram_.cutLinks) links.push_back({from, to});
    const bool isUp = interest_.trace == Trace::Upstream;
    const LinkIndex next(looks_.size(), links, isUp ? &Link::to : &Link::from);
    std::vector<uint32_t> reached{diagram_.indexOfBox(start)};
    looks_[reached.front()].isOnPath = true;
    for (size_t index = 0; index < reached.size(); ++index) {
      for (const uint32_t link : next[reached[index]]) {
        const uint32_t box = isUp ? links[link].from : links[link].to;
        if (std::exchange(looks_[box].isOnPath, true)) continue;
        reached.push_back(box);
        if (holdsOps(diagram_.boxes[box]))
          emphasis_.tracedOps += diagram_.membersOf(diagram_.boxes[box]).size();
      }
    }
    for (BoxLook& look : looks_) look.isFaded = !look.isOnPath;
  }

  void lightRewrite() {
    const std::vector<NodeId> lit = litNodes(snapshot_);
    if (lit.empty()) return;
    const std::unordered_set<NodeId> nodes(lit.begin(), lit.end());
    forEachBox([&](const GraphBox& box, BoxLook& look) {
      look.isLit = box.isGhost && nodes.contains(box.node);
    });
    flag(lit, &BoxLook::isLit);
  }

  void flag(const std::vector<NodeId>& nodes, bool BoxLook::* member) {
    for (const NodeId node : nodes)
      if (const GraphBox* box = diagram_.boxOf(node))
        looks_[diagram_.indexOfBox(*box)].*member = true;
  }

  void heat(const Overlay& overlay) {
    if (!appliesHere(overlay.place)) return;
    double high = overlay.leastTop;
    double low = INFINITY;
    for (const auto& [node, value] : overlay.values) {
      if (!std::isfinite(value) || value <= 0) continue;
      high = std::max(high, value);
      low = std::min(low, value);
    }
    // At least a decade, so that errors that are all alike do not span the whole scale.
    low = overlay.logarithmic ? std::clamp(low, high * kSmallestShare, high / 10) : 0;
    emphasis_.range = {low, high};
    const auto heatOf = [&](double value) {
      if (!std::isfinite(value)) return 1.0;
      if (value <= 0 || value < low) return 0.0;
      if (high == low) return 1.0;
      return overlay.logarithmic ? std::log(value / low) / std::log(high / low) : value / high;
    };
    // A closed group shows the worst that it holds.
    forEachBox([&](const GraphBox& box, BoxLook& look) {
      if (box.isGhost || !holdsOps(box)) return;
      bool holdsFirstCategory = false;
      for (const NodeId member : diagram_.membersOf(box)) {
        const auto value = valueOf(overlay, member);
        holdsFirstCategory |= value == 0.0;
        if (!value || (look.heat >= 0 && (*value <= look.value || !std::isfinite(look.value))))
          continue;
        look.value = *value;
        look.heat = static_cast<float>(heatOf(*value));
      }
      if (overlay.mixed && holdsFirstCategory && look.value > 0)
        look.value = static_cast<double>(*overlay.mixed);
    });
  }

 private:
  void forEachBox(const auto& visit) {
    for (size_t index = 0; index < looks_.size(); ++index)
      visit(diagram_.boxes[index], looks_[index]);
  }

  bool appliesHere(const Place& place) const {
    const Place& shown = snapshot_.place;
    if (place.timeline != shown.timeline) return false;
    return place.stage == shown.stage ||
           (shown.timeline->can(Can::StableIds) && !shown.module->isDump());
  }

  std::optional<double> valueOf(const Overlay& overlay, NodeId node) const {
    const Module& module = snapshot_.module();
    for (const Node* holder = module.find(node); holder;) {
      if (const auto found = overlay.values.find(holder->id); found != overlay.values.end())
        return found->second;
      holder = module.find(module.parent(holder->id));
      if (holder && holder->role != Role::Group) break;
    }
    return std::nullopt;
  }

  const Diagram& diagram_;
  const Snapshot& snapshot_;
  Emphasis& emphasis_;
  const Interest& interest_;
  std::vector<BoxLook>& looks_;
};

}  // namespace

QString Emphasis::format(double value) const {
  if (!interest.overlay->categories.empty()) return {};
  const auto& custom = interest.overlay->format;
  return custom ? custom(value) : QString::number(value, 'g', 3);
}

Emphasis emphasize(const Diagram& diagram, const Interest& interest, const Progress& progress) {
  Emphasis emphasis{.interest = interest, .looks = std::vector<BoxLook>(diagram.boxes.size())};
  Emphasizer emphasizer(diagram, emphasis);
  emphasizer.tintPartitions();
  const GraphBox* selected = diagram.boxOf(interest.selected);
  if (selected && interest.trace != Trace::None) {
    emphasizer.trace(*selected);
  } else {
    emphasizer.lightOrigins(progress);
  }
  emphasizer.lightRewrite();
  if (interest.found) emphasizer.flag(*interest.found, &BoxLook::isFound);
  if (interest.overlay) emphasizer.heat(*interest.overlay);
  return emphasis;
}

std::unordered_map<NodeId, int> predictedPartitions(const ReportPtr& report,
                                                    const Snapshot& snapshot) {
  std::unordered_map<NodeId, int> partitions;
  if (!isAbout(report, snapshot)) return partitions;
  int index = 0;
  for (const Partition& partition : report->placement->partitions) {
    for (const NodeId node : partition.nodes) partitions[node] = index;
    ++index;
  }
  if (report->placed.module == snapshot.place.module) return partitions;
  // An op that our passes made is shown as offloaded if none of those that it came from is
  // rejected.
  const std::unordered_set<NodeId> rejected = rejectedNodes(report, snapshot);
  for (const Node* node : snapshot.module().allNodes()) {
    const auto source =
        std::ranges::find_if(node->sources, [&](NodeId id) { return partitions.contains(id); });
    if (node->isOp() && source != node->sources.end() && !rejected.contains(node->id))
      partitions.emplace(node->id, partitions.at(*source));
  }
  return partitions;
}

}  // namespace irscope
