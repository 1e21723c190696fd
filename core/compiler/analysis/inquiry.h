#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/ir/module.h"
#include "core/compiler/ir/size_condition.h"

namespace irscope {

/// What one node needs of sizes.
struct Constraint {
  NodeId node = NodeId::None;
  SizeCondition condition;
  /// A sentence without its full stop: "Concat 'c' needs its operands' sizes to be equal".
  std::string reason;
};

/// An If whose condition is open.
struct Fork {
  NodeId node = NodeId::None;
  /// What Ifs that go the same way have in common.
  std::string key;
  bool dependsOnValues = false;
};

/// What inference meets along one way through a model's Ifs, with its parameters bound.
struct Inquiry {
  /// In order of execution. Taking a branch is a need too.
  std::vector<Constraint> needs;
  /// Those of loop bodies, which may never run.
  std::vector<Constraint> wishes;
  /// What cannot be checked, as sentences, by node.
  std::map<NodeId, std::string> gaps;
  /// Nodes that go wrong in ways that no condition on the inputs describes.
  std::map<NodeId, std::string> hazards;
  /// The first that was not decided. The inquiry ends there.
  std::optional<Fork> fork;
  /// By node, then by result.
  std::vector<std::vector<Type>> types;
};

/// `branches` decides forks by their keys. Unless it `stopsAtForks`, the others become gaps.
Inquiry inquire(const Module& module, const std::map<std::string, bool>& branches,
                bool stopsAtForks);

}  // namespace irscope
