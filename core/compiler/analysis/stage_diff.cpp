#include "core/compiler/analysis/stage_diff.h"

#include <algorithm>

#include "core/compiler/ir/prefetch.h"
#include "core/compiler/support/text.h"

namespace irscope {
namespace {

bool isBoundNow(const Module& before, const Module& after, Value value) {
  return value && before.producer(value).role != after.producer(value).role;
}

/// What a node is wrapped in: grouping changes nothing in the node itself.
NodeId groupOf(const Module& module, const Node& node) {
  const Node& parent = module.node(module.parent(node.id));
  return parent.role == Role::Group ? parent.id : NodeId::None;
}

std::vector<const char*> differences(const Module& before, const Node& a, const Module& after,
                                     const Node& b) {
  const auto sameOperand = [&](Value x, Value y) {
    x = before.throughGroups(x);
    return x == after.throughGroups(y) && !isBoundNow(before, after, x);
  };
  const auto sameShape = [](const Result& x, const Result& y) {
    return x.type.kind == y.type.kind && x.type.dtype == y.type.dtype && x.type.dims == y.type.dims;
  };
  std::vector<const char*> found;
  if (a.op != b.op) found.push_back("op");
  if (!std::ranges::equal(a.operands, b.operands, sameOperand)) found.push_back("operands");
  if (a.attributes != b.attributes) found.push_back("attributes");
  if (!std::ranges::equal(a.results, b.results, sameShape)) found.push_back("type");
  if (a.placement != b.placement) found.push_back("placement");
  if (groupOf(before, a) != groupOf(after, b)) found.push_back("group");
  return found;
}

}  // namespace

StageDiff diffByIdentity(const Module& before, const Module& after) {
  StageDiff diff;
  if (&before == &after) return diff;
  const auto opIn = [](const Module& module, NodeId id) {
    const Node* node = module.find(id);
    return node && node->isOp() ? node : nullptr;
  };
  const std::vector<const Node*> earlierNodes = before.allNodes();
  for (size_t i = 0; const Node* node : earlierNodes) {
    prefetchAhead(i++, earlierNodes);
    if (node->isOp() && !opIn(after, node->id)) diff.removed.push_back(node->id);
  }
  const std::vector<const Node*> nodes = after.allNodes();
  diff.changed.reserve(nodes.size());
  for (size_t i = 0; const Node* node : nodes) {
    prefetchAhead(i + 4, nodes);
    prefetchAhead(i++, nodes.size(), [&](size_t later) { return before.find(nodes[later]->id); });
    if (!node->isOp()) continue;
    const Node* earlier = opIn(before, node->id);
    if (!earlier)
      diff.added.push_back(node->id);
    else if (const auto what = differences(before, *earlier, after, *node); !what.empty())
      diff.changed.push_back({node->id, node->id, join(what, ", ")});
  }
  return diff;
}

}  // namespace irscope
