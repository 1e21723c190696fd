#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace irscope {

/// Indices, held as runs of consecutive ones, so that "all up to here" takes no room.
class IndexSet {
 public:
  struct Run {
    uint32_t first = 0;
    uint32_t end = 0;

    auto operator<=>(const Run&) const = default;
  };

  bool operator==(const IndexSet&) const = default;

  bool empty() const { return runs_.empty(); }
  /// Ascending, with a gap between each two.
  const std::vector<Run>& runs() const { return runs_; }

  void add(uint32_t index) { addRuns({{index, index + 1}}); }
  void add(const IndexSet& more) { addRuns(more.runs_); }

  bool intersects(const IndexSet& other) const {
    return std::ranges::any_of(runs_, [&](Run run) {
      const auto next = std::ranges::upper_bound(other.runs_, run.first, {}, &Run::end);
      return next != other.runs_.end() && next->first < run.end;
    });
  }

 private:
  void addRuns(const std::vector<Run>& more) {
    if (more.empty() || more == runs_) return;
    std::vector<Run> all;
    std::ranges::merge(runs_, more, std::back_inserter(all));
    runs_.clear();
    for (const Run run : all) {
      if (runs_.empty() || runs_.back().end < run.first) runs_.push_back(run);
      runs_.back().end = std::max(runs_.back().end, run.end);
    }
  }

  std::vector<Run> runs_;
};

}  // namespace irscope
