#pragma once

#include "core/compiler/ir/weights.h"
#include "views/graph/diagram/diagram.h"

namespace irscope {

void buildDataFlow(Diagram& diagram, bool foldsAllocations, const Progress& progress);
void buildControlFlow(Diagram& diagram);

/// Those of `nodes` that only allocate a buffer or hand it to a kernel, each with the op it serves.
std::unordered_map<NodeId, NodeId> findBookkeeping(const Snapshot& snapshot,
                                                   const std::vector<const Node*>& nodes);

/// Where it branches, or holds only statements whose data flow is not known, such as loops
/// and machine code.
bool isBetterAsBlocks(const Module& module, const Node& owner);

/// Shown in the box of its user.
inline bool isLiteral(const Node& node) {
  return holdsData(node) || node.role == Role::Function ||
         (node.role == Role::Structure && node.operands.empty());
}

}  // namespace irscope
