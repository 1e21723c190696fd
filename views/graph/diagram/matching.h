#pragma once

#include "views/graph/diagram/diagram.h"

namespace irscope {

/// For each box of one diagram, the box that it is in another, if any.
using BoxMatching = std::vector<std::optional<uint32_t>>;

/// Both have had their long links cut.
BoxMatching matchBoxes(const Diagram& before, const Diagram& after, const Progress& progress);

/// Hands out the indices that were filed under a key, in order and each once.
class KeyedQueue {
 public:
  template <typename KeyOf>
  KeyedQueue(size_t count, const KeyOf& keyOf) : next_(count) {
    heads_.reserve(count);
    for (uint32_t index = count; index-- > 0;)
      if (const std::optional<size_t> key = keyOf(index))
        next_[index] = std::exchange(heads_[*key], index);
  }

  std::optional<uint32_t> take(size_t key) {
    const auto head = heads_.find(key);
    if (head == heads_.end() || !head->second) return std::nullopt;
    return std::exchange(head->second, next_[*head->second]);
  }

 private:
  std::unordered_map<size_t, std::optional<uint32_t>> heads_;
  std::vector<std::optional<uint32_t>> next_;
};

}  // namespace irscope
