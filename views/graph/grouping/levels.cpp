#include "views/graph/grouping/levels.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace irscope {
namespace {

constexpr uint32_t kUnplaced = UINT32_MAX;
/// A longer way to an output is a branch of its own, not a part of the block that it leaves.
constexpr size_t kMaxSideBranch = 8;
/// An item that so many others read, far apart, is shared by the blocks, as a mask is.
constexpr int kSharedReaders = 3;

class LevelSorter {
 public:
  explicit LevelSorter(Items& level) : level_(level), isSeen_(level.size()) {}

  void sort() {
    const std::vector<uint32_t> depths = findDepths();
    for (Item& item : level_)
      std::ranges::stable_sort(item.inputs, std::greater(), [&](uint32_t i) { return depths[i]; });
    isSeen_.assign(level_.size(), false);
    // By item: its place on the main path, and then the order in which it was reached.
    std::vector<std::pair<uint32_t, uint32_t>> places(level_.size());
    uint32_t reached = 0;
    bool isPastMainPath = false;
    for (const auto& [start, isEnd] : startsOf(depths)) {
      const std::vector<uint32_t> branch = reach(start);
      uint32_t anchor = 0;
      for (const uint32_t item : branch)
        for (const uint32_t input : level_[item].inputs)
          anchor = std::max(anchor, places[input].first);
      const bool isAside = isPastMainPath && branch.size() <= kMaxSideBranch;
      for (const uint32_t item : branch) {
        ++reached;
        places[item] = {isAside ? anchor : reached, reached};
      }
      isPastMainPath |= isEnd;
    }
    std::vector<uint32_t> order(level_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t item) { return places[item]; });
    reorder(order);
  }

 private:
  /// What it needs that has not been reached yet, and then itself.
  std::vector<uint32_t> reach(uint32_t start) {
    std::vector<uint32_t> order;
    if (isSeen_[start]) return order;
    isSeen_[start] = true;
    for (std::vector<std::pair<uint32_t, size_t>> path{{start, 0}}; !path.empty();) {
      auto& [item, next] = path.back();
      if (next == level_[item].inputs.size()) {
        order.push_back(item);
        path.pop_back();
      } else if (const uint32_t input = level_[item].inputs[next++]; !isSeen_[input]) {
        isSeen_[input] = true;
        path.emplace_back(input, 0);
      }
    }
    return order;
  }

  std::vector<uint32_t> findDepths() {
    std::vector<uint32_t> depths(level_.size());
    for (uint32_t start = 0; start < level_.size(); ++start)
      for (const uint32_t item : reach(start))
        for (const uint32_t input : level_[item].inputs)
          depths[item] = std::max(depths[item], depths[input] + 1);
    return depths;
  }

  /// What is shared, from the top; then the ends, which are marked, from the deepest; then the
  /// rest.
  std::vector<std::pair<uint32_t, bool>> startsOf(const std::vector<uint32_t>& depths) const {
    struct Readers {
      int count = 0;
      uint32_t first = kUnplaced;
      uint32_t last = 0;
    };
    std::vector<Readers> readers(level_.size());
    for (uint32_t item = 0; item < level_.size(); ++item) {
      for (const uint32_t input : level_[item].inputs) {
        Readers& those = readers[input];
        those = {those.count + 1, std::min(those.first, depths[item]),
                 std::max(those.last, depths[item])};
      }
    }
    const int64_t deepest = std::ranges::max(depths);
    const auto turnOf = [&](uint32_t item) {
      const auto [count, first, last] = readers[item];
      const int64_t depth = depths[item];
      if (count == 0) return std::pair(1, -depth);
      return std::pair(count >= kSharedReaders && last - first > deepest / 3 ? 0 : 2, depth);
    };
    std::vector<std::pair<uint32_t, bool>> starts;
    starts.reserve(level_.size());
    for (uint32_t item = 0; item < level_.size(); ++item)
      starts.emplace_back(item, readers[item].count == 0);
    std::ranges::stable_sort(starts, {}, [&](const auto& start) { return turnOf(start.first); });
    return starts;
  }

  void reorder(const std::vector<uint32_t>& order) {
    std::vector<uint32_t> moved(order.size());
    for (uint32_t at = 0; at < order.size(); ++at) moved[order[at]] = at;
    Items sorted;
    sorted.reserve(order.size());
    for (const uint32_t from : order) {
      std::vector<uint32_t>& inputs = sorted.emplace_back(std::move(level_[from])).inputs;
      for (uint32_t& input : inputs) input = moved[input];
      // A dump's graph may have a cycle.
      std::erase_if(inputs, [&](uint32_t input) { return input >= moved[from]; });
    }
    level_ = std::move(sorted);
  }

  Items& level_;
  std::vector<bool> isSeen_;
};

}  // namespace

std::map<int, Items> levelsOf(const Diagram& diagram) {
  const auto& groups = diagram.groups;
  std::map<int, Items> levels;
  std::vector<uint32_t> itemOfBox(diagram.boxes.size(), kUnplaced);
  std::vector<uint32_t> itemOfGroup(groups.size(), kUnplaced);
  for (uint32_t index = 0; index < diagram.boxes.size(); ++index) {
    const GraphBox& box = diagram.boxes[index];
    if (box.isGhost || (box.kind != BoxKind::Op && box.kind != BoxKind::Structure)) continue;
    const auto enter = [&](int parent, int group, uint32_t& place) {
      Items& level = levels[parent];
      if (place == kUnplaced) {
        place = level.size();
        level.push_back({group});
      }
      Item& item = level[place];
      item.boxes.push_back(index);
      item.ops += box.kind == BoxKind::Op ? diagram.membersOf(box).size() : 0;
      item.heavyOps += box.family <= Family::Matrix ? 1 : 0;
    };
    enter(box.group, -1, itemOfBox[index]);
    for (int group = box.group; group >= 0; group = groups[group].parent)
      enter(groups[group].parent, group, itemOfGroup[group]);
  }

  // From the box outwards: each level that it is in, with its item there.
  using Chain = std::vector<std::pair<int, uint32_t>>;
  const auto climb = [&](uint32_t box, Chain& chain) {
    chain.assign(1, {diagram.boxes[box].group, itemOfBox[box]});
    for (int group = chain[0].first; group >= 0; group = groups[group].parent)
      chain.emplace_back(groups[group].parent, itemOfGroup[group]);
  };
  Chain from;
  Chain to;
  for (const Link& link : diagram.links) {
    if (link.isGhost || itemOfBox[link.from] == kUnplaced || itemOfBox[link.to] == kUnplaced)
      continue;
    climb(link.from, from);
    climb(link.to, to);
    const auto [source, user] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
    if (source == from.rend() || user == to.rend()) continue;
    std::vector<uint32_t>& inputs = levels[user->first][user->second].inputs;
    if (std::ranges::count(inputs, source->second) == 0) inputs.push_back(source->second);
  }
  for (auto& [group, level] : levels)
    if (group < 0 || !groups[group].isAtom()) LevelSorter(level).sort();
  return levels;
}

std::vector<int> crossingsOf(std::span<const Item> level) {
  std::vector<uint32_t> lastReader(level.size());
  for (uint32_t item = 0; item < level.size(); ++item)
    for (const uint32_t input : level[item].inputs) lastReader[input] = item;
  std::vector<int> crossings(level.size() + 1);
  for (uint32_t item = 0; item < level.size(); ++item) {
    if (lastReader[item] <= item) continue;
    ++crossings[item + 1];
    --crossings[lastReader[item] + 1];
  }
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

std::vector<int> childCountsOf(const Diagram& diagram) {
  const auto& groups = diagram.groups;
  std::vector<int> children(groups.size());
  for (const GraphBox& box : diagram.boxes)
    for (int group = box.group; group >= 0 && children[group]++ == 0;) group = groups[group].parent;
  return children;
}

int addGroup(Diagram& diagram, BoxGroup group) {
  diagram.groups.push_back(std::move(group));
  return static_cast<int>(diagram.groups.size()) - 1;
}

void moveInto(Diagram& diagram, const Item& item, int group) {
  (item.group < 0 ? diagram.boxes[item.boxes.front()].group : diagram.groups[item.group].parent) =
      group;
}

void dissolveGroups(Diagram& diagram, const std::vector<bool>& isDissolved) {
  auto& groups = diagram.groups;
  std::vector<int> indices(groups.size());
  for (int index = 0, kept = 0; index < std::ssize(groups); ++index)
    if (!isDissolved[index]) indices[index] = kept++;
  const auto heirOf = [&](int group) {
    while (group >= 0 && isDissolved[group]) group = groups[group].parent;
    return group < 0 ? -1 : indices[group];
  };
  for (GraphBox& box : diagram.boxes) box.group = heirOf(box.group);
  std::vector<BoxGroup> kept;
  for (size_t index = 0; index < groups.size(); ++index)
    if (!isDissolved[index]) kept.emplace_back(groups[index]).parent = heirOf(groups[index].parent);
  groups = std::move(kept);
}

}  // namespace irscope
