#pragma once

#include "core/compiler/timeline/op_history.h"
#include "views/common/snapshot.h"
#include "views/inspector/page.h"

namespace irscope {

/// What the compiler says of a node; of the stage as a whole, for `None`.
void writeRemarks(Page& page, const Snapshot& snapshot, NodeId node);
/// Of a TIR function, or of a statement in one.
void writeLoopNest(Page& page, const Module& module, const Node& node);
/// Of the op at `place`, as far as it has been followed.
Page historyPage(const Place& place, const OpHistory& history, bool isComplete);

}  // namespace irscope
