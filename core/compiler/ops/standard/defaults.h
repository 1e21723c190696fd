#pragma once

#include "core/compiler/ir/node.h"

namespace irscope {

/// A node's attributes, less those that only state what ONNX would assume.
Attributes attributesWithoutDefaults(const Node& node);

}  // namespace irscope
