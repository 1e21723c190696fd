#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// The ops that differ between two stages.
struct StageDiff {
  struct Change {
    NodeId before = NodeId::None;
    NodeId after = NodeId::None;
    std::string what;  ///< "operands, type"
  };

  std::vector<NodeId> added;    ///< of the later stage
  std::vector<NodeId> removed;  ///< of the earlier stage
  std::vector<Change> changed;
  /// Whether nodes were matched by structure, not known from the rewriter's record.
  bool inferred = false;

  bool empty() const { return added.empty() && removed.empty() && changed.empty(); }
};

/// For two stages of one model, where an id means the same node in both.
StageDiff diffByIdentity(const Module& before, const Module& after);

}  // namespace irscope
