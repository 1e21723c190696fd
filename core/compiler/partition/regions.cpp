#include "core/compiler/partition/regions.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace irscope {
namespace {

/// An op's level is the most times that a path to it leaves the accelerator.
std::vector<size_t> levelsOf(const OpGraph& graph, const std::vector<bool>& accepted) {
  std::vector<size_t> levels(graph.size());
  for (size_t op = 0; op < graph.size(); ++op)
    for (const size_t user : graph.ops()[op].users)
      levels[user] = std::max(levels[user], levels[op] + (accepted[op] && !accepted[user] ? 1 : 0));
  return levels;
}

std::vector<OpSet> roundsOf(const OpGraph& graph, const std::vector<bool>& accepted) {
  const std::vector<size_t> levels = levelsOf(graph, accepted);
  std::vector<OpSet> rounds(graph.size());
  for (size_t op = 0; op < graph.size(); ++op)
    if (accepted[op]) rounds[levels[op]].push_back(op);
  std::erase(rounds, OpSet{});
  std::ranges::sort(rounds);
  return rounds;
}

std::vector<OpSet> runsOf(const std::vector<bool>& accepted) {
  std::vector<OpSet> runs;
  for (size_t op = 0; op < accepted.size(); ++op) {
    if (!accepted[op]) continue;
    if (op == 0 || !accepted[op - 1]) runs.emplace_back();
    runs.back().push_back(op);
  }
  return runs;
}

/// Disjoint sets of ops. An op that is not accepted stays alone in its set.
class Merger {
 public:
  Merger(const OpGraph& graph, const std::vector<bool>& accepted)
      : graph_(graph),
        accepted_(accepted),
        leaders_(graph.size()),
        members_(graph.size()),
        visits_(graph.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (size_t op = 0; op < graph.size(); ++op) members_[op] = {op};
  }

  /// No path between two accepted ops of one level leaves the accelerator, so they merge without
  /// any search.
  void mergeWithinLevels() {
    const std::vector<size_t> levels = levelsOf(graph_, accepted_);
    mergeWhere([&](size_t op, size_t user) { return levels[op] == levels[user]; });
  }

  /// A merge can remove the detour that forbade another, hence the loop.
  void mergeAcrossLevels() {
    const auto isSafe = [&](size_t op, size_t user) {
      return !hasDetour(leaders_[op], leaders_[user]);
    };
    for (bool merged = true; merged;) merged = mergeWhere(isSafe);
  }

  std::vector<OpSet> regions() && {
    std::vector<OpSet> found;
    for (OpSet& members : members_) {
      if (members.empty() || !accepted_[members.front()]) continue;
      std::ranges::sort(members);
      found.push_back(std::move(members));
    }
    std::ranges::sort(found);
    return found;
  }

 private:
  template <typename Predicate>
  bool mergeWhere(const Predicate& mayMerge) {
    bool merged = false;
    for (size_t op = 0; op < graph_.size(); ++op) {
      for (const size_t user : graph_.ops()[op].users) {
        if (!accepted_[op] || !accepted_[user] || leaders_[op] == leaders_[user] ||
            !mayMerge(op, user))
          continue;
        merge(leaders_[op], leaders_[user]);
        merged = true;
      }
    }
    return merged;
  }

  void merge(size_t a, size_t b) {
    if (members_[a].size() < members_[b].size()) std::swap(a, b);
    for (const size_t op : members_[b]) leaders_[op] = a;
    members_[a].insert(members_[a].end(), members_[b].begin(), members_[b].end());
    members_[b] = {};
  }

  /// Whether a path leads from one set to the other by way of a third. It is searched backwards,
  /// because a value that feeds every layer has many users, but a layer has few inputs.
  bool hasDetour(size_t from, size_t to) {
    visits_[to] = ++search_;
    std::vector<size_t> queue{to};
    for (size_t next = 0; next < queue.size(); ++next) {
      for (const size_t op : members_[queue[next]]) {
        for (const OpGraph::Input& input : graph_.ops()[op].inputs) {
          if (!input.producer) continue;
          const size_t set = leaders_[*input.producer];
          if (set == from && next > 0) return true;
          if (set != from && std::exchange(visits_[set], search_) != search_) queue.push_back(set);
        }
      }
    }
    return false;
  }

  const OpGraph& graph_;
  const std::vector<bool>& accepted_;
  std::vector<size_t> leaders_;
  /// By leader.
  std::vector<OpSet> members_;
  std::vector<size_t> visits_;
  size_t search_ = 0;
};

}  // namespace

std::vector<OpSet> findRegions(const OpGraph& graph, const std::vector<bool>& accepted,
                               RegionKind grouping) {
  if (grouping == RegionKind::Rounds) return roundsOf(graph, accepted);
  if (grouping == RegionKind::Runs) return runsOf(accepted);
  Merger merger(graph, accepted);
  merger.mergeWithinLevels();
  merger.mergeAcrossLevels();
  return std::move(merger).regions();
}

}  // namespace irscope
