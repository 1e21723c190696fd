#pragma once

#include <vector>

#include "core/compiler/analysis/stage_diff.h"

namespace irscope {

/// Which node of one module is which node of another; `None` where there is no such node.
struct Matching {
  /// By `indexOf` of a node of the earlier module, and of the later one.
  std::vector<NodeId> forward;
  std::vector<NodeId> backward;
};

/// Pairs nodes by what they compute, what uses them and where they came from. The names of a dump's
/// values play no part, since passes renumber them.
Matching matchNodes(const Module& before, const Module& after);

/// An op whose operand was removed or is new has not changed for that alone: each change is
/// reported once, where it happened.
StageDiff diffByStructure(const Module& before, const Module& after, const Matching& matching);

/// Of two nodes that are matched: "operands, type", or nothing.
std::string whatDiffers(const Module& before, const Module& after, const Matching& matching,
                        NodeId earlier);

/// Equal for two modules that differ only in the names of their values.
uint64_t fingerprintOf(const Module& module);

struct Fingerprint {
  uint64_t whole = 0;
  /// The same, but for what its functions are called and say of themselves.
  uint64_t unnamed = 0;
};

Fingerprint fingerprintsOf(const Module& module);

}  // namespace irscope
