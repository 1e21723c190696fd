#pragma once

#include "core/compiler/ir/module.h"

namespace irscope::dumps {

/// The ONNX op that a foreign op name corresponds to; else empty.
std::string_view kindOfOp(std::string_view op, Format format);

/// Gives an op its kind, and its attributes and operands the names, forms and order of that ONNX
/// op. Its own attributes stay, but where ONNX has the name for something else.
void assignKind(Node& node, ModuleBuilder& nodes, Format format);

}  // namespace irscope::dumps
