#pragma once

#include <span>

#include "core/compiler/ir/module.h"

// A graph of some thousand nodes no longer fits in the processor's cache, and a walk over it mostly
// waits for memory. These ask for what a walk that is at `index` will soon read.

namespace irscope {

/// `nodeAt` gives the node at a later index, or null.
template <typename NodeAt>
[[gnu::always_inline]] inline void prefetchAhead(size_t index, size_t count, const NodeAt& nodeAt) {
  constexpr size_t kLine = 64;
  constexpr size_t kStep = 4;
  const auto fetch = [](const void* start, size_t bytes) __attribute__((always_inline)) {
    for (size_t at = 0; at < bytes; at += kLine)
      __builtin_prefetch(static_cast<const char*>(start) + at);
  };
  if (index + 3 * kStep >= count) return;
  // Each step follows the pointers that the one before has fetched.
  if (const Node* node = nodeAt(index + 3 * kStep)) fetch(node, sizeof(Node));
  if (const Node* node = nodeAt(index + 2 * kStep); node && !node->results.empty()) {
    fetch(node->results.data(), sizeof(Result));
    fetch(node->operands.data(), 1);
  }
  if (const Node* node = nodeAt(index + kStep);
      node && !node->results.empty() && node->results[0].type.dims)
    fetch(node->results[0].type.dims->data(), 1);
}

[[gnu::always_inline]] inline void prefetchAhead(size_t index, std::span<const Node* const> nodes) {
  prefetchAhead(index, nodes.size(), [&](size_t i) { return nodes[i]; });
}

[[gnu::always_inline]] inline void prefetchAhead(size_t index, std::span<const NodeId> ids,
                                                 const NodeTable& table) {
  prefetchAhead(index, ids.size(), [&](size_t i) { return table.find(ids[i]); });
}

}  // namespace irscope
