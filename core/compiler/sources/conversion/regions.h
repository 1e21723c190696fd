#pragma once

#include "core/compiler/ir/rewriter.h"

// Control flow, as the readers leave it: a region without arguments reads the op's operands from
// outside. Each function is one rewrite.

namespace irscope {

/// The ops of the entry function, at any depth, as they now stand. A node follows its regions.
std::vector<NodeId> opsInsideOut(const Rewriter& ir);

/// Puts the nodes of its one region in an op's place.
void inlineRegion(Rewriter& ir, NodeId op);
/// Its first operand chooses between its two regions.
void convertToIf(Rewriter& ir, NodeId op);
/// Its first region says whether its second is to run again. Both have an argument for each result,
/// and its first operands start them.
void convertToLoop(Rewriter& ir, NodeId op);

}  // namespace irscope
