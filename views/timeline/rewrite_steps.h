#pragma once

#include "views/common/snapshot.h"

namespace irscope {

/// Where to look after a rewrite: what it made or changed, else a neighbour of what it removed.
NodeId focusOfRewrite(const Snapshot& snapshot);

/// The moment just after the next rewrite that changes the node of `from`, in its pass or a later
/// one; empty if none does. It has neither a module nor a node.
std::optional<Place> nextChangeOf(const Place& from, const Progress& progress);

/// "Conv 'a', BatchNormalization 'b' → Conv 'a'". The snapshot must have a rewrite.
std::string describeRewrite(const Snapshot& snapshot);

}  // namespace irscope
