#include "core/compiler/sources/onnx/function_body.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/compiler/sources/onnx/import.h"
#include "core/compiler/sources/onnx/model_file.h"

namespace irscope {
namespace {

/// The body's own ops must not be taken for calls of it.
constexpr const char* kBodyDomain = "irscope.body";

int opsetOf(const onnx::ModelProto& model, const std::string& domain) {
  for (const auto& opset : model.opset_import())
    if (opset.domain() == domain) return static_cast<int>(opset.version());
  return 1;
}

std::vector<onnx::TypeProto> operandTypes(const onnx::GraphProto& graph,
                                          const onnx::NodeProto& call) {
  std::vector<onnx::TypeProto> types;
  for (const std::string& name : call.input()) {
    const auto input = std::ranges::find_if(
        graph.input(), [&](const onnx::ValueInfoProto& given) { return given.name() == name; });
    types.push_back(input == graph.input().end() ? onnx::TypeProto() : input->type());
  }
  return types;
}

/// Turns the model's last node into a call of its op's body.
bool callBody(onnx::ModelProto& model) {
  onnx::NodeProto& call = *model.mutable_graph()->mutable_node()->rbegin();
  const int opset = opsetOf(model, call.domain());
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(call.op_type(), opset, call.domain());
  if (!schema) return false;
  const onnx::FunctionBodyBuildContextImpl context(call, operandTypes(model.graph(), call));
  if (!schema->Deprecated()) schema->Verify(call);  // The builders index their operands unchecked.

  onnx::FunctionProto& body = *model.add_functions();
  if (schema->HasContextDependentFunction()) {
    if (!schema->BuildContextDependentFunction(context, body, opset)) return false;
  } else if (const onnx::FunctionProto* fixed = schema->GetFunction(opset)) {
    body = *fixed;
  } else {
    return false;
  }
  for (const auto& [name, attribute] : schema->attributes())
    if (attribute.default_value.has_type()) *body.add_attribute_proto() = attribute.default_value;

  // A body does not compute the results that the node leaves out.
  for (int i = body.output_size(); i-- > 0;) {
    if (i < call.output_size() && !call.output(i).empty()) continue;
    body.mutable_output()->DeleteSubrange(i, 1);
    if (i < call.output_size()) call.mutable_output()->DeleteSubrange(i, 1);
  }
  body.set_name(call.op_type());
  body.set_domain(kBodyDomain);
  call.set_domain(kBodyDomain);
  return true;
}

}  // namespace

ModulePtr functionBodyOf(const Module& module, const Node& node,
                         std::span<const NodeInput> inputs) {
  if (!node.domain.empty() && !node.domain.starts_with("ai.onnx")) return nullptr;
  try {
    onnx::ModelProto model;
    if (!model.ParseFromString(exportNode(module, node, inputs)) ||
        model.graph().node_size() != 1 || !callBody(model))
      return nullptr;
    return importModel(model, node.op, OutsideData::Refused);
  } catch (const std::exception&) {
    return nullptr;  // ONNX Runtime gets the node, and says what is wrong with it.
  }
}

}  // namespace irscope
