#pragma once

#include <onnx/onnx_pb.h>

#include "core/compiler/ir/module.h"

namespace irscope {

/// Gives each of `ops` the module and the source line that its metadata, its name or the name of
/// its weights tell. They are nodes of `builder`, and were read from `graph`.
void findAuthors(const onnx::GraphProto& graph, const std::vector<NodeId>& ops,
                 ModuleBuilder& builder);

}  // namespace irscope
