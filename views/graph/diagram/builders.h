#pragma once

#include "core/compiler/analysis/bookkeeping.h"
#include "views/graph/diagram/diagram.h"

namespace irscope {

void buildDataFlow(Diagram& diagram, Folding folding, const Progress& progress);
void buildControlFlow(Diagram& diagram);

/// Where it branches, or holds only statements whose data flow is not known, such as loops
/// and machine code.
bool isBetterAsBlocks(const Module& module, const Node& owner);

}  // namespace irscope
