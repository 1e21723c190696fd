#pragma once

#include <onnx/onnx_pb.h>

#include <functional>

#include "core/compiler/sources/onnx/export.h"

namespace irscope {

using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
/// Gives a value a name that no other has.
using NameMaker = std::function<std::string(const std::string& wanted)>;

onnx::NodeProto& addPlain(NodeList& nodes, const std::string& op,
                          const std::vector<std::string>& inputs, const std::string& output);

/// Appends `proto`, which is `node` written word for word. Where ONNX has no such op, it becomes a
/// standard one between others: Transposes for NHWC, a Flatten for the old Softmax, Casts for bf16.
void appendExpanded(NodeList& nodes, onnx::NodeProto proto, const Module& module, const Node& node,
                    const SaveOptions& options, const NameMaker& freshName);

}  // namespace irscope
