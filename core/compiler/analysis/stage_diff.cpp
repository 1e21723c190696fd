#include "core/compiler/analysis/stage_diff.h"

#include <algorithm>

#include "core/compiler/ir/prefetch.h"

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

std::string differences(const Module& before, const Node& a, const Module& after, const Node& b) {
  const auto sameOperand = [&](Value x, Value y) {
    x = before.throughGroups(x);
    return x == after.throughGroups(y) && !isBoundNow(before, after, x);
  };
  const auto sameShape = [](const Result& x, const Result& y) {
    return x.type.kind == y.type.kind && x.type.dtype == y.type.dtype && x.type.dims == y.type.dims;
  };
  std::string found;
  const auto note = [&](const char* what) { found.append(found.empty() ? "" : ", ").append(what); };
  if (a.op != b.op) note("op");
  if (!std::ranges::equal(a.operands, b.operands, sameOperand)) note("operands");
  if (a.attributes != b.attributes) note("attributes");
  if (!std::ranges::equal(a.results, b.results, sameShape)) note("type");
  if (a.placement != b.placement) note("placement");
  if (groupOf(before, a) != groupOf(after, b)) note("group");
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

  const std::vector<const Node*> nodes = after.allNodes();
  diff.changed.reserve(nodes.size());
  std::vector<bool> isOpLater(std::max(before.idLimit(), after.idLimit()));
  for (size_t i = 0; const Node* node : nodes) {
    prefetchAhead(i + 4, nodes);
    prefetchAhead(i++, nodes.size(), [&](size_t later) { return before.find(nodes[later]->id); });
    if (!node->isOp()) continue;
    isOpLater[indexOf(node->id)] = true;
    const Node* earlier = opIn(before, node->id);
    if (!earlier)
      diff.added.push_back(node->id);
    else if (std::string what = differences(before, *earlier, after, *node); !what.empty())
      diff.changed.push_back({node->id, node->id, std::move(what)});
  }
  const std::vector<const Node*> earlierNodes = before.allNodes();
  for (size_t i = 0; const Node* node : earlierNodes) {
    // Only its first bytes are read.
    constexpr size_t kAhead = 32;
    if (++i + kAhead < earlierNodes.size()) __builtin_prefetch(earlierNodes[i + kAhead]);
    if (node->isOp() && !isOpLater[indexOf(node->id)]) diff.removed.push_back(node->id);
  }
  return diff;
}

}  // namespace irscope
