#pragma once

#include "views/graph/diagram/diagram.h"

namespace irscope {

enum class Grouping : uint8_t { None, Kernel, Partition, Function, Scope };

/// How much of a diagram is folded away.
struct Presentation {
  /// Fused kernels are groups under any of these, and start closed except under `None`.
  Grouping grouping = Grouping::Kernel;
  bool foldsRepeats = false;
  bool foldsShapeArithmetic = true;
  bool foldsAllocations = true;
  /// What the user has opened or closed: everything, then single groups by their keys.
  std::optional<bool> allOpen;
  std::unordered_map<size_t, bool> open;
  /// The groups around these nodes are opened, whatever else is said.
  std::vector<NodeId> revealed;
  /// If set, only the nodes near this one are shown, and none is grouped.
  NodeId focus = NodeId::None;
  /// For grouping a stage that does not record a placement itself.
  std::unordered_map<NodeId, int> predictedPartitions;

  static Presentation flat() {
    return {.grouping = Grouping::None, .foldsShapeArithmetic = false, .foldsAllocations = false};
  }
};

/// Finds the groups of a diagram that is not arranged yet, and closes those that are to be.
void present(Diagram& diagram, const Presentation& presentation, const Progress& progress);

// Its steps.

/// Fills `Diagram::groups`, and sets each box's `group`.
void findGroups(Diagram& diagram, const Presentation& presentation, const Progress& progress);
/// Adds a group for each run of blocks with the same ops, shapes and wiring.
void findRepeats(Diagram& diagram, const Progress& progress);
/// Drops all but the boxes within a few links of `centre`, and adds stubs for the rest.
void keepNeighbourhood(Diagram& diagram, uint32_t centre);

}  // namespace irscope
