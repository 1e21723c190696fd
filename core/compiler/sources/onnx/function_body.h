#pragma once

#include <span>

#include "core/compiler/sources/onnx/export.h"

namespace irscope {

/// A model that computes a node by the function body that ONNX's specification gives its op; null
/// if there is none for operands of these types. Its ends are those of `exportNode`.
ModulePtr functionBodyOf(const Module& module, const Node& node, std::span<const NodeInput> inputs);

}  // namespace irscope
