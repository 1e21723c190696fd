#pragma once

#include <functional>

#include "core/compiler/ir/node.h"

namespace irscope {

struct UpgradeContext {
  /// The version of the default domain that the node was written for.
  int64_t opset = 0;
  /// For float attributes that became operands, and so need the dtype of the data.
  DType floatType = DType::F32;
  /// Makes a constant; `role` goes into its name.
  std::function<Value(Tensor, std::string_view role)> addConstant;
  /// The data of a constant or a parameter; else empty.
  std::function<Tensor(Value)> dataOf;
};

/// Gives a node of the default domain the form and meaning of the newest opset. False if its old
/// meaning has no such form; it must then stay opaque.
bool upgradeNode(Node& node, const UpgradeContext& context);

}  // namespace irscope
