#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace irscope {

/// Finds, among the lifetimes added so far, those that overlap another.
class LifetimeIndex {
 public:
  explicit LifetimeIndex(size_t count) : leaves_(std::bit_ceil(count)), ends_(2 * leaves_) {}

  /// `place` is its rank by the time at which it begins.
  void add(size_t place, size_t last) {
    for (size_t node = leaves_ + place; node > 0; node /= 2)
      ends_[node] = std::max(ends_[node], last + 1);
  }

  /// Up to `most` places before `end` whose lifetimes last until `time`.
  std::vector<size_t> lastingUntil(size_t time, size_t end, size_t most) const {
    std::vector<size_t> found;
    const auto search = [&](const auto& self, size_t node, size_t from, size_t width) -> void {
      if (from >= end || ends_[node] <= time || found.size() == most) return;
      if (width == 1) return found.push_back(from);
      self(self, 2 * node, from, width / 2);
      self(self, 2 * node + 1, from + width / 2, width / 2);
    };
    search(search, 1, 0, leaves_);
    return found;
  }

 private:
  size_t leaves_;
  /// A binary tree; each node has the latest end below it.
  std::vector<size_t> ends_;
};

/// Gives each block an `offset`, so that no two overlap while both are alive; returns the arena's
/// size. The large ones choose first, and the small ones fit in the gaps. One that lives beside
/// hundreds of others goes on top without a search, which keeps the time linear.
template <typename Block>
int64_t packLargestFirst(std::vector<Block>& blocks, size_t Block::* first, size_t Block::* last) {
  constexpr size_t kMostNeighbours = 256;
  std::vector<Block*> byStart;
  byStart.reserve(blocks.size());
  for (Block& block : blocks) byStart.push_back(&block);
  std::ranges::stable_sort(byStart, {}, first);
  std::vector<size_t> bySize(blocks.size());
  std::iota(bySize.begin(), bySize.end(), 0);
  std::ranges::sort(bySize, {},
                    [&](size_t at) { return std::pair(-byStart[at]->bytes, byStart[at]); });

  LifetimeIndex placed(blocks.size());
  int64_t arenaBytes = 0;
  for (const size_t place : bySize) {
    Block& block = *byStart[place];
    const size_t begun =
        std::ranges::upper_bound(byStart, block.*last, {}, first) - byStart.begin();
    std::vector<size_t> neighbours = placed.lastingUntil(block.*first, begun, kMostNeighbours);
    if (neighbours.size() == kMostNeighbours) block.offset = arenaBytes;
    std::ranges::sort(neighbours, {}, [&](size_t at) { return byStart[at]->offset; });
    for (const size_t at : neighbours) {
      if (byStart[at]->offset >= block.offset + block.bytes) break;
      block.offset = std::max(block.offset, byStart[at]->offset + byStart[at]->bytes);
    }
    placed.add(place, block.*last);
    arenaBytes = std::max(arenaBytes, block.offset + block.bytes);
  }
  return arenaBytes;
}

}  // namespace irscope
