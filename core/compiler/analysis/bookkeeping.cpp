#include "core/compiler/analysis/bookkeeping.h"

#include <algorithm>
#include <ranges>

#include "core/compiler/ops/family.h"

namespace irscope {
namespace {

bool isAllocation(const Node& node) {
  return node.isOp() && node.regions.empty() && familyOf(node) == Family::Memory;
}

/// Its size is no other op's result.
bool isFixedAllocation(const Module& module, const Node& node) {
  const auto isFixed = [&](const Node& allocation, const auto& isAllowed) {
    return isAllocation(allocation) && std::ranges::all_of(allocation.operands, [&](Value operand) {
             return !operand || isLiteral(module.producer(operand)) ||
                    isAllowed(module.producer(operand));
           });
  };
  return isFixed(node, [&](const Node& storage) {
    return isFixed(storage, [](const Node&) { return false; });
  });
}

/// Relay's VM runs a kernel as `invoke_tvm_op(kernel, (inputs), (outputs))`.
bool invokesKernel(const Module& module, const Node& node) {
  if (!node.op.ends_with("invoke_tvm_op") || node.operands.size() != 3 ||
      std::ranges::count(node.operands, Value{}) > 0)
    return false;
  const Node& outputs = module.producer(node.operands[2]);
  return module.producer(node.operands[0]).role == Role::Group && outputs.role == Role::Structure &&
         std::ranges::all_of(outputs.operands, [&](Value buffer) {
           return buffer && isFixedAllocation(module, module.producer(buffer));
         });
}

}  // namespace

std::unordered_map<NodeId, NodeId> findBookkeeping(const Module& module, const UseIndex& uses,
                                                   const std::vector<const Node*>& nodes) {
  std::unordered_map<NodeId, NodeId> served;
  for (const Node* each : std::views::reverse(nodes)) {
    const Node& node = *each;
    if (invokesKernel(module, node)) served[node.id] = module.throughGroups(node.operands[0]).node;
    const std::vector<NodeId>& users = uses.users(node.id);
    if (users.empty()) continue;
    const auto isServing = [&](NodeId user) { return served.contains(user); };
    const bool isFixed = isFixedAllocation(module, node);
    // A buffer with several users may be all that links them.
    if ((isFixed || node.role == Role::Structure) && std::ranges::all_of(users, isServing)) {
      served[node.id] = served.at(users.front());
    } else if (isFixed && users.size() == 1 && module.node(users.front()).isOp() &&
               !isAllocation(module.node(users.front()))) {
      served[node.id] = users.front();
    }
  }
  return served;
}

}  // namespace irscope
