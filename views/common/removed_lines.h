#pragma once

#include "views/common/snapshot.h"

namespace irscope {

/// Fills `changes.removedLines`: the text of each removed op goes next to a neighbour that
/// survived.
void placeRemovedLines(const Snapshot& snapshot, Changes& changes, const Progress& progress);

}  // namespace irscope
