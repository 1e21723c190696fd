#pragma once

#include <string>

#include "core/compiler/ir/node.h"

// What the judge hands to reports.

namespace irscope {

/// An op, as reports name it.
struct NodeName {
  NodeId id = NodeId::None;
  std::string name;
  std::string op;
  AuthorshipPtr authorship;

  static NodeName of(const Node& node) { return {node.id, node.name, node.op, node.authorship}; }
  std::string label() const { return labelOf(name, authorship); }
  bool operator==(const NodeName&) const = default;
};

inline std::string describe(const NodeName& node) {
  return describe(node.op, node.name, node.authorship);
}

/// A weight of the model that is not the same as its partner in the reference.
struct ConstantDifference {
  NodeName node;
  size_t operand = 0;
  std::string name;
  double relativeError = 0;
  /// Whether storing it in fewer bits explains that.
  bool isRounding = false;
  /// It is quantised, and where it is furthest off, it stands at the end of its range.
  bool isSaturated = false;
  /// The element that is furthest off, and its partner.
  double value = 0;
  double reference = 0;
};

/// The elements of a tensor that are further from an estimate than it allows.
struct Excess {
  int64_t count = 0;
  /// Elements that the estimate allows to be anything.
  int64_t unbounded = 0;
  int64_t size = 0;
  bool shapesDiffer = false;
  /// Of the element that is furthest beyond its bound.
  double observed = 0;
  double expected = 0;
  double allowed = 0;

  explicit operator bool() const { return count > 0 || shapesDiffer; }
};

}  // namespace irscope
