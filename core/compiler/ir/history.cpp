#include "core/compiler/ir/history.h"

#include <algorithm>
#include <ranges>

namespace irscope {

NodeId successorOf(NodeId node, std::span<const Rewrite> rewrites) {
  for (const Rewrite& rewrite : rewrites) {
    if (std::ranges::count(rewrite.erased, node) == 0) continue;
    if (rewrite.replaced.empty()) return NodeId::None;
    const auto own =
        std::ranges::find(rewrite.replaced, node, [](const auto& pair) { return pair.first.node; });
    node = (own != rewrite.replaced.end() ? *own : rewrite.replaced.front()).second.node;
  }
  return node;
}

NodeId predecessorOf(NodeId node, std::span<const Rewrite> rewrites) {
  for (const Rewrite& rewrite : std::views::reverse(rewrites))
    if (std::ranges::count(rewrite.created, node) > 0)
      node = rewrite.matched.empty() ? NodeId::None : rewrite.matched.front();
  return node;
}

}  // namespace irscope
