#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace irscope {

struct TopologicalOrder {
  std::vector<size_t> order;
  /// An item on a cycle, if there is one; the order is then incomplete.
  std::optional<size_t> cycle;
};

/// Keeps items in the order of their indices, but puts each after those that it needs.
TopologicalOrder sortTopologically(const std::vector<std::vector<size_t>>& needs);

}  // namespace irscope
