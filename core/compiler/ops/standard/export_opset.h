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

/// The IR version that came out with an opset, and at least 4, the first with true constants.
int64_t irVersionOf(int opset);

/// Whether ONNX has such an op in this opset, and has not withdrawn it.
bool hasOp(const std::string& op, int opset);

}  // namespace irscope
