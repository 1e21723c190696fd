#pragma once

#include "core/compiler/analysis/stage_diff.h"

namespace irscope {

/// One thing about an op that is no longer as it was.
struct NodeDifference {
  /// "op", "operand", "attribute", "type", "placement" or "group"; across formats also "values".
  std::string aspect;
  /// Which of them: an attribute's name, or an index. Empty where there is only one.
  std::string name;
  /// Empty where there was or is none.
  std::string from;
  std::string to;
};

/// What `change.what` stands for.
std::vector<NodeDifference> differencesOf(const Module& before, const Module& after,
                                          const StageDiff::Change& change);

/// "attribute pads: [0, 0] → [1, 1]".
std::string describe(const NodeDifference& difference);

}  // namespace irscope
