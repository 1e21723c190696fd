#include "core/compiler/sources/onnx/cut_model.h"

#include <onnx/onnx_pb.h>

#include <climits>
#include <set>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/standard/protos.h"
#include "core/compiler/sources/onnx/model_file.h"

namespace irscope {
namespace {

/// With those that its subgraphs read. Their own names come along, and match nothing outside.
void addNamesRead(const onnx::NodeProto& node, std::set<std::string>& names) {
  names.insert(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) addNamesRead(inner, names);
    for (const onnx::ValueInfoProto& output : attribute.g().output()) names.insert(output.name());
  }
}

template <typename List, typename Test>
void keepOnly(List& list, const Test& isKept) {
  list.erase(std::stable_partition(list.begin(), list.end(), isKept), list.end());
}

}  // namespace

std::string cutModel(std::string_view model, const Module& imported,
                     const std::map<std::string, Tensor>& inputs,
                     const std::vector<std::string>& outputs) {
  onnx::ModelProto proto;
  parseModel(model, proto);
  onnx::GraphProto& graph = *proto.mutable_graph();
  std::map<std::string, const onnx::NodeProto*> producers;
  for (const onnx::NodeProto& node : graph.node())
    for (const std::string& output : node.output()) producers[output] = &node;

  std::set<std::string> needed(outputs.begin(), outputs.end());
  std::set<std::string> computed;
  for (std::vector<std::string> open = outputs; !open.empty();) {
    const std::string name = std::move(open.back());
    open.pop_back();
    if (name.empty() || inputs.contains(name) || !producers.contains(name)) continue;
    computed.insert(name);
    std::set<std::string> read;
    addNamesRead(*producers[name], read);
    for (const std::string& operand : read)
      if (needed.insert(operand).second) open.push_back(operand);
  }
  keepOnly(*graph.mutable_node(), [&](const onnx::NodeProto& node) {
    return std::ranges::any_of(node.output(),
                               [&](const std::string& name) { return computed.contains(name); });
  });
  keepOnly(*graph.mutable_initializer(),
           [&](const onnx::TensorProto& tensor) { return needed.contains(tensor.name()); });
  keepOnly(*graph.mutable_value_info(),
           [&](const onnx::ValueInfoProto& value) { return computed.contains(value.name()); });
  // Before IR 4, an initializer has to be listed as an input too.
  keepOnly(*graph.mutable_input(), [&](const onnx::ValueInfoProto& input) {
    return needed.contains(input.name()) && !inputs.contains(input.name());
  });
  for (const auto& [name, tensor] : inputs)
    describeValue(*graph.add_input(), name, Type::shapedLike(tensor));

  std::map<std::string, const Node*> nodes;
  for (const Node* node : imported.ungrouped(imported.entry()->body()))
    for (const Result& result : node->results) nodes[result.name] = node;
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) continue;
    const std::string name = tensor.name();
    tensor.Clear();
    tensor.set_name(name);
    writeTensor(tensor, dataOf(*nodes.at(name)));
  }
  graph.clear_output();
  for (const std::string& name : outputs) {
    const Type& type = std::ranges::find(nodes.at(name)->results, name, &Result::name)->type;
    Type open{.kind = type.kind, .dtype = type.dtype};
    if (type.dims) open.dims = Dims(type.dims->size(), Dim::unknown());
    describeValue(*graph.add_output(), name, open);
  }
  proto.clear_metadata_props();
  if (proto.ByteSizeLong() > INT_MAX)
    fail("the part takes ", byteSize(proto.ByteSizeLong()), ", and an ONNX file holds 2 GiB");
  return proto.SerializeAsString();
}

}  // namespace irscope
