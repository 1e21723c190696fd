#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace irscope {

/// Gives each block an `offset`, so that no two overlap while both are alive; returns the arena's
/// size. The large ones choose first, and the small ones fit in the gaps. Takes quadratic time.
template <typename Block>
int64_t packLargestFirst(std::vector<Block>& blocks, size_t Block::* first, size_t Block::* last) {
  std::vector<Block*> bySize;
  bySize.reserve(blocks.size());
  for (Block& block : blocks) bySize.push_back(&block);
  std::ranges::stable_sort(bySize, std::greater(), &Block::bytes);
  std::vector<Block> placed;
  int64_t arenaBytes = 0;
  for (Block* block : bySize) {
    for (const Block& other : placed) {
      if (other.offset >= block->offset + block->bytes) break;
      if (other.*first <= block->*last && block->*first <= other.*last)
        block->offset = std::max(block->offset, other.offset + other.bytes);
    }
    placed.insert(std::ranges::upper_bound(placed, block->offset, {}, &Block::offset), *block);
    arenaBytes = std::max(arenaBytes, block->offset + block->bytes);
  }
  return arenaBytes;
}

}  // namespace irscope
