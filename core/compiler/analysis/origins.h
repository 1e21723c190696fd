#pragma once

#include <string>
#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

/// A node at which shapes stop being static.
struct ShapeOrigin {
  NodeId node = NodeId::None;
  Cause cause = Cause::Unknown;
  /// Sentences: what happens here, and why.
  std::string explanation;
  /// A sentence on what to do about it, in that compiler's terms. May be empty.
  std::string remedy;
  /// The dynamic ops that owe it to this origin, itself included, in order.
  std::vector<NodeId> affected;
  /// How many of them are convolutions or matrix products: the work that it blocks.
  int64_t heavyOps = 0;
};

struct ShapeReport {
  /// Worst first.
  std::vector<ShapeOrigin> origins;
  /// By node: indices into `origins`, ascending.
  std::vector<std::vector<uint32_t>> reached;

  /// The origins that `node` is or is affected by, worst first.
  std::vector<const ShapeOrigin*> originsOf(NodeId node) const;
};

/// A model's `?`s remember their origins; it must have its types. A dump's are found from its
/// graph.
ShapeReport findOrigins(const Module& module);

/// The nodes along which `origin` reaches `node`, from the origin on. Empty if it does not.
std::vector<NodeId> pathFromOrigin(const Module& module, const ShapeOrigin& origin, NodeId node);

}  // namespace irscope
