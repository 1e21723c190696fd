#pragma once

#include "views/graph/diagram/diagram.h"

namespace irscope {

void buildDataFlow(Diagram& diagram, const Progress& progress);
void buildControlFlow(Diagram& diagram);

/// Where it branches, or holds only statements whose data flow is not known, such as machine code.
bool isBetterAsBlocks(const Module& module, const Node& owner);

/// Shown in the box of its user.
inline bool isLiteral(const Node& node) {
  return node.role == Role::Constant || node.role == Role::Parameter ||
         node.role == Role::Function || (node.role == Role::Structure && node.operands.empty());
}

}  // namespace irscope
