#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/support/index_set.h"

namespace irscope {

/// A node at which shapes stop being static.
struct ShapeOrigin {
  NodeId node = NodeId::None;
  Cause cause = Cause::Unknown;
  /// Sentences: what happens here, and why.
  std::string explanation;
  /// A sentence on what to do about it, in that compiler's terms. May be empty.
  std::string remedy;
  /// In a dump: earlier nodes that hold its sizes, and so pass it on to their other users.
  std::vector<NodeId> carriers;
  /// How many dynamic ops owe it to this origin, itself included.
  int64_t affectedOps = 0;
  /// How many of them are convolutions or matrix products: the work that it blocks.
  int64_t heavyOps = 0;
};

struct ShapeReport {
  /// Worst first.
  std::vector<ShapeOrigin> origins;
  /// By node: indices into `origins`.
  std::vector<IndexSet> reached;

  /// The origins that `node` is or is affected by, worst first.
  std::vector<const ShapeOrigin*> originsOf(NodeId node) const;
  /// The first of them that `qualifies`, or null.
  const ShapeOrigin* worstOf(NodeId node, bool (*qualifies)(const ShapeOrigin&) = nullptr) const;
  /// The dynamic ops that owe it to any of these, which are among `origins`. In order.
  std::vector<NodeId> affectedBy(const Module& module,
                                 const std::vector<const ShapeOrigin*>& some) const;
};

/// A model's `?`s remember their origins; it must have its types. A dump's are found from its
/// graph.
ShapeReport findOrigins(const Module& module);

/// The nodes along which `origin` reaches `node`, from the origin on. Empty if it does not.
std::vector<NodeId> pathFromOrigin(const Module& module, const ShapeReport& report,
                                   const ShapeOrigin& origin, NodeId node);

}  // namespace irscope
