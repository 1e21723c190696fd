#pragma once

#include "core/compiler/ir/node.h"
#include "core/compiler/support/error.h"

namespace irscope {

/// Whether it is a constant or a parameter. To whatever runs or saves a model, they are alike.
inline bool holdsData(const Node& node) {
  return node.role == Role::Constant || node.role == Role::Parameter;
}

/// Throws an `Error` where the model opened without these weights.
inline const Tensor& dataOf(const Node& node) {
  if (!node.data) fail("the values of '", node.name, "' could not be read from the model's files");
  return node.data;
}

}  // namespace irscope
