#pragma once

#include <unordered_map>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/ir/weights.h"

namespace irscope {

/// Those of `nodes` that only allocate a buffer or hand it to a kernel, each with the op it serves.
std::unordered_map<NodeId, NodeId> findBookkeeping(const Module& module, const UseIndex& uses,
                                                   const std::vector<const Node*>& nodes);

/// It is given, not computed: a weight, a function or a literal.
inline bool isLiteral(const Node& node) {
  return holdsData(node) || node.role == Role::Function ||
         (node.role == Role::Structure && node.operands.empty());
}

}  // namespace irscope
