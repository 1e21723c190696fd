#pragma once

#include <QString>

#include "views/common/snapshot.h"

namespace irscope {

/// The nodes of a stage that match every word of `query`, in order, ignoring case. A word is found
/// in a name, a module, a class, a source line, an op, a shape ("64x56"), a dtype or an attribute
/// ("group=32"); a prefix such as "op:" says in which.
std::vector<NodeId> searchNodes(const Snapshot& snapshot, const QString& query,
                                const Progress& progress);

}  // namespace irscope
