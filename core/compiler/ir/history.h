#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/compiler/ir/ids.h"

namespace irscope {

/// One transaction of the rewriter.
struct Rewrite {
  std::string rule;
  std::vector<NodeId> matched;
  std::vector<NodeId> created;
  std::vector<NodeId> updated;
  std::vector<NodeId> erased;
  /// Each value with the one that took its place.
  std::vector<std::pair<Value, Value>> replaced;
};

/// A pattern that nearly matched.
struct Declined {
  std::string rule;
  NodeId node = NodeId::None;
  std::string reason;
};

/// What one pass did.
struct History {
  std::vector<Rewrite> rewrites;
  std::vector<Declined> declined;
};

/// What stands in a node's place after these rewrites; `None` if nothing.
NodeId successorOf(NodeId node, std::span<const Rewrite> rewrites);
/// What stood in its place before them.
NodeId predecessorOf(NodeId node, std::span<const Rewrite> rewrites);

}  // namespace irscope
