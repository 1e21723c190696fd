#include <algorithm>

#include "core/compiler/passes/canonical/patterns.h"

namespace irscope {

bool inlineTakenBranch(const Match& match) {
  const Node& node = match.root();
  Rewriter& rewriter = match.rewriter();
  const auto contents = node.operand(0) ? rewriter.type(node.operand(0)).contents : nullptr;
  if (!contents || contents->exact.size() != 1) return false;
  const auto taken = std::ranges::find(
      node.regions, contents->exact.at(0) != 0 ? "then_branch" : "else_branch", &Region::name);
  if (taken == node.regions.end()) return false;
  const std::vector<NodeId> members = rewriter.blockNodes(node.id, taken - node.regions.begin());
  if (rewriter.node(members.back()).operands.size() < node.results.size() ||
      !taken->blocks[0].arguments.empty())
    return false;
  return match.rewrite({}, [&] {
    for (size_t i = 0; i + 1 < members.size(); ++i) rewriter.move(members[i], node.id);
    for (uint32_t i = 0; i < node.results.size(); ++i)
      rewriter.replace(node.result(i), rewriter.node(members.back()).operand(i));
  });
}

}  // namespace irscope
