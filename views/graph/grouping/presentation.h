#pragma once

#include "views/graph/diagram/diagram.h"

namespace irscope {

enum class Grouping : uint8_t { None, Kernel, Partition, Function, Outline };

/// How much of a diagram is folded away.
struct Presentation {
  /// Fused kernels are groups under any of these, and start closed except under `None`.
  Grouping grouping = Grouping::Kernel;
  /// An outline has modules and repeats only where there are too many boxes without.
  bool sparesSmallGraphs = false;
  bool foldsRepeats = false;
  bool foldsShapeArithmetic = true;
  Folding folding;
  /// What the user has opened or closed: everything, then single groups by their keys.
  std::optional<bool> allOpen;
  std::unordered_map<size_t, bool> open;
  /// By the key of a repeat: the copy that it shows when it is open.
  std::unordered_map<size_t, size_t> shownCopy;
  /// The groups around these nodes are opened, whatever else is said.
  std::vector<NodeId> revealed;
  /// If set, only the nodes near this one are shown, and none is grouped.
  NodeId focus = NodeId::None;
  /// For grouping a stage that does not record a placement itself.
  std::unordered_map<NodeId, int> predictedPartitions;

  bool operator==(const Presentation&) const = default;

  static Presentation flat() {
    return {.grouping = Grouping::None, .foldsShapeArithmetic = false, .folding = {false, false}};
  }
  /// How a document opens: as an outline, unless its ops are not on tensors.
  static Presentation firstFor(const Timeline& timeline);
};

/// Finds the groups of a diagram that is not arranged yet, and closes those that are to be.
void present(Diagram& diagram, const Presentation& presentation, const Progress& progress);

}  // namespace irscope
