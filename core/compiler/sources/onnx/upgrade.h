#pragma once

#include <functional>

#include "core/compiler/ir/module.h"

namespace irscope {

/// A float attribute that became an operand, and so must have the type of its node's data.
struct UntypedBound {
  NodeId user = NodeId::None;
  NodeId constant = NodeId::None;
  double value = 0;
};

struct UpgradeContext {
  /// The version of the default domain that the node was written for.
  int64_t opset = 0;
  /// The likeliest type for an `UntypedBound`.
  DType floatType = DType::F32;
  /// Makes a constant; `role` goes into its name.
  std::function<Value(Tensor, std::string_view role)> addConstant;
  /// Makes an op ahead of the node.
  std::function<Value(std::string_view kind, std::vector<Value>, Attributes)> addOp;
  /// The data of a constant or a parameter; else empty.
  std::function<Tensor(Value)> dataOf;
  std::vector<UntypedBound>* untyped = nullptr;
};

/// Gives a node of the default domain the form and meaning of the newest opset. False if its old
/// meaning has no such form; it must then stay opaque.
bool upgradeNode(Node& node, const UpgradeContext& context);

/// With each of these in the type that inference finds for it.
ModulePtr withTypedBounds(const ModulePtr& module, const std::vector<UntypedBound>& bounds);

}  // namespace irscope
