#pragma once

#include <span>

#include "core/session/report.h"
#include "views/common/snapshot.h"
#include "views/inspector/page.h"

namespace irscope {

/// All that is known about a node. `report` may be null. It looks at other stages, so it may be
/// slow.
Page nodePage(const Snapshot& snapshot, NodeId node, const Report* report,
              const Progress& progress);

/// The stage as a whole: its inputs and outputs, what changed, and its ops by count.
Page stagePage(const Snapshot& snapshot);
/// Of the ops of a closed box.
Page gatheringPage(const Snapshot& snapshot, const std::string& title, std::span<const NodeId> ops);

/// For a model: the ways to the selected node's kernel, loops and code, and back.
void writeLowerings(Page& page, const Snapshot& snapshot);
/// For a model: what the node came from and becomes, by which rules, and which rules declined.
void writeLineage(Page& page, const Place& place, const Progress& progress);

/// A node's name, as a link to it.
Html linkTo(const Node& node, std::optional<size_t> stage = {});
/// Empty where there is no type to show.
Html typeOf(const Type& type);

}  // namespace irscope
