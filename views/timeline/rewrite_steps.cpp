#include "views/timeline/rewrite_steps.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/timeline/lineage.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr size_t kMaxNamed = 4;

/// Constants are named only where there is nothing else.
std::string namesOf(const Module& module, const std::vector<NodeId>& ids) {
  std::vector<const Node*> nodes;
  for (const NodeId id : ids)
    if (const Node* node = module.find(id)) nodes.push_back(node);
  if (std::ranges::any_of(nodes, &Node::isOp))
    std::erase_if(nodes, [](const Node* node) { return !node->isOp() && node->regions.empty(); });
  return listed(nodes, kMaxNamed, [](const Node* node) { return describe(*node); });
}

}  // namespace

NodeId focusOfRewrite(const Snapshot& snapshot) {
  const Rewrite* rewrite = snapshot.rewrite();
  if (!rewrite) return NodeId::None;
  std::vector<NodeId> candidates(rewrite->created.rbegin(), rewrite->created.rend());
  std::ranges::copy(rewrite->matched, std::back_inserter(candidates));
  for (const auto& [old, successor] : rewrite->replaced) candidates.push_back(successor.node);
  std::ranges::copy(rewrite->updated, std::back_inserter(candidates));
  for (const NodeId erased : rewrite->erased)
    if (const Node* node = snapshot.changes->base.module->find(erased))
      for (const Value operand : node->operands) candidates.push_back(operand.node);

  std::erase_if(candidates, [&](NodeId id) { return !snapshot.module().find(id); });
  const auto op = std::ranges::find_if(
      candidates, [&](NodeId id) { return snapshot.module().node(id).isOp(); });
  if (op != candidates.end()) return *op;
  return candidates.empty() ? NodeId::None : candidates.front();
}

std::optional<Place> nextChangeOf(const Place& from, const Progress& progress) {
  const RewritePlace start =
      from.rewrites ? RewritePlace{from.stage, *from.rewrites} : RewritePlace{from.stage + 1, 0};
  const auto found =
      nextChange(*from.timeline, from.node, start, from.timeline->lastGraphStage(), progress);
  if (!found) return std::nullopt;
  return Place{.timeline = from.timeline, .stage = found->stage, .rewrites = found->rewrite + 1};
}

std::string describeRewrite(const Snapshot& snapshot) {
  const Rewrite& rewrite = *snapshot.rewrite();
  const Module& before = *snapshot.changes->base.module;
  std::string matched = namesOf(before, rewrite.matched);
  if (matched.empty())
    matched = namesOf(before, rewrite.erased.empty() ? rewrite.updated : rewrite.erased);
  const std::string made = namesOf(snapshot.module(), rewrite.created);
  if (!made.empty()) return cat(matched, " → ", made);
  return cat(matched, rewrite.erased.empty() ? ": changed in place" : ": removed");
}

}  // namespace irscope
