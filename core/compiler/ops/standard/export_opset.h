#pragma once

#include <span>

#include "core/compiler/ir/node.h"

namespace irscope {

/// The newest that our ONNX Runtime loads.
inline constexpr int64_t kExportIrVersion = 13;
inline constexpr int kExportOpset = 25;

/// The newest opset in which our ONNX Runtime has kernels for these ops of the default domain. If
/// they cannot be written in that, it is `declared`, the opset of the file that they came from.
int64_t exportOpsetFor(std::span<const Node* const> ops, int64_t declared);

}  // namespace irscope
