#pragma once

#include "core/compiler/analysis/differences.h"

namespace irscope {

/// How the layers of a model differ from those of its conversion to another format. Ops that only
/// move elements, convert them or work on sizes are no layers.
struct LayerDiff {
  StageDiff diff;
  /// For each of `diff.changed`.
  std::vector<std::vector<NodeDifference>> differences;
  std::vector<std::pair<NodeId, NodeId>> pairs;
  /// Layers whose weights differ, but next to an op that may have been folded into them.
  std::vector<NodeId> perhapsFolded;
};

/// Both have their types, and their normalisations and constants folded. Weights count as changed
/// where they differ by more than their types round.
LayerDiff diffLayers(const Module& before, const Module& after);

}  // namespace irscope
