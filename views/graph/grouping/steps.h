#pragma once

#include "views/graph/grouping/presentation.h"

// The steps of `present`. Each adds to `Diagram::groups`, and sets the boxes' `group`.

namespace irscope {

/// No more than so many boxes make an outline.
inline constexpr size_t kMaxOutlineBoxes = 40;

/// All of the following, as far as `presentation` asks for them.
void findGroups(Diagram& diagram, const Presentation& presentation, const Progress& progress);

void groupShapeArithmetic(Diagram& diagram);
/// One group for each call of a module. An op that names none goes with its neighbours.
void groupByModule(Diagram& diagram);
/// A group for each run of blocks that are alike.
void findRepeats(Diagram& diagram, const Progress& progress);
/// Dissolves the outermost modules, as long as what they hold is not too much to show.
void openOuterModules(Diagram& diagram);
/// Cuts whatever is still too long into sections.
void findSections(Diagram& diagram, const Progress& progress);
/// A group for each family of inputs or outputs.
void groupPorts(Diagram& diagram);
/// Gives modules and repeats their titles, and all but kernels and sizes their keys.
void nameGroups(Diagram& diagram);

/// What stands for a group that is closed. Fills its `members`.
GraphBox closedBoxFor(Diagram& diagram, int index, const std::vector<const GraphBox*>& boxes);
/// Drops all but the boxes within a few links of `centre`, and adds stubs for the rest.
void keepNeighbourhood(Diagram& diagram, uint32_t centre);

}  // namespace irscope
