#include "core/compiler/sources/onnx/envelope.h"

#include <algorithm>
#include <set>

#include "core/support/error.h"

namespace irscope {
namespace {

using ValueInfos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;
using WrittenDim = onnx::TensorShapeProto::Dimension;

bool saysMoreThanAShape(const onnx::ValueInfoProto& value) {
  return !value.doc_string().empty() || !value.metadata_props().empty() ||
         (value.has_type() && !value.type().has_tensor_type());
}

/// `ours` is in the original's words wherever `keepsName` allows, or where it says nothing.
void restore(
    onnx::ValueInfoProto& ours, const onnx::ValueInfoProto& original,
    const std::function<bool(const WrittenDim& ours, const WrittenDim& original)>& keepsName) {
  const onnx::TypeProto type = ours.type();
  ours = original;
  if (!type.has_tensor_type() || !original.type().has_tensor_type()) {
    if (!original.has_type() && type.value_case() != onnx::TypeProto::VALUE_NOT_SET)
      *ours.mutable_type() = type;
    return;
  }
  auto& tensor = *ours.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type.tensor_type().elem_type());
  if (!type.tensor_type().has_shape()) return;
  const onnx::TensorShapeProto& shape = type.tensor_type().shape();
  if (!tensor.has_shape() || tensor.shape().dim_size() != shape.dim_size()) {
    *tensor.mutable_shape() = shape;
    return;
  }
  for (int axis = 0; axis < shape.dim_size(); ++axis) {
    WrittenDim& dim = *tensor.mutable_shape()->mutable_dim(axis);
    if (shape.dim(axis).has_dim_value())
      dim.set_dim_value(shape.dim(axis).dim_value());
    else if (shape.dim(axis).has_dim_param() && !keepsName(shape.dim(axis), dim))
      dim.set_dim_param(shape.dim(axis).dim_param());
  }
}

std::map<std::string, const onnx::ValueInfoProto*> byName(const ValueInfos& values) {
  std::map<std::string, const onnx::ValueInfoProto*> named;
  for (const onnx::ValueInfoProto& value : values) named[value.name()] = &value;
  return named;
}

}  // namespace

std::string envelopeOf(const onnx::ModelProto& model) {
  onnx::ModelProto envelope;
  envelope.set_ir_version(model.ir_version());
  envelope.set_producer_name(model.producer_name());
  envelope.set_producer_version(model.producer_version());
  envelope.set_domain(model.domain());
  envelope.set_model_version(model.model_version());
  envelope.set_doc_string(model.doc_string());
  *envelope.mutable_metadata_props() = model.metadata_props();
  onnx::GraphProto& graph = *envelope.mutable_graph();
  graph.set_name(model.graph().name());
  writeNotes(graph, readNotes(model.graph()));
  *graph.mutable_input() = model.graph().input();
  *graph.mutable_output() = model.graph().output();
  *graph.mutable_quantization_annotation() = model.graph().quantization_annotation();
  for (const onnx::ValueInfoProto& value : model.graph().value_info())
    if (saysMoreThanAShape(value)) *graph.add_value_info() = value;
  return envelope.SerializeAsString();
}

Envelope::Envelope(const Module& module) {
  if (module.info().envelope && !original_.ParseFromString(*module.info().envelope))
    fail("the model's metadata is damaged");
  for (const onnx::ValueInfoProto& value : original_.graph().value_info())
    described_.insert(value.name());
}

void Envelope::wrap(onnx::ModelProto& model) const {
  if (!original_.producer_name().empty()) model.set_producer_name(original_.producer_name());
  if (!original_.producer_version().empty())
    model.set_producer_version(original_.producer_version());
  if (!original_.domain().empty()) model.set_domain(original_.domain());
  if (original_.model_version() != 0) model.set_model_version(original_.model_version());
  writeNotes(model, readNotes(original_));
  onnx::GraphProto& graph = *model.mutable_graph();
  if (!original_.graph().name().empty()) graph.set_name(original_.graph().name());
  writeNotes(graph, readNotes(original_.graph()));

  std::multiset<std::string> symbols;
  for (const onnx::ValueInfoProto& input : graph.input())
    for (const WrittenDim& dim : input.type().tensor_type().shape().dim())
      symbols.insert(dim.dim_param());
  const auto isOpen = [](const WrittenDim& dim) {
    return !dim.has_dim_value() || dim.dim_value() < 0;
  };
  const auto inputs = byName(original_.graph().input());
  const auto outputs = byName(original_.graph().output());
  const auto values = byName(original_.graph().value_info());
  // The name that import made up for a size matters only if it ties two axes together.
  for (onnx::ValueInfoProto& input : *graph.mutable_input())
    if (inputs.contains(input.name()))
      restore(input, *inputs.at(input.name()),
              [&](const WrittenDim& ours, const WrittenDim& original) {
                return isOpen(original) && symbols.count(ours.dim_param()) == 1;
              });
  const auto keepsName = [&](const WrittenDim& /*ours*/, const WrittenDim& original) {
    return isOpen(original) && !original.dim_param().empty() &&
           !symbols.contains(original.dim_param());
  };
  for (onnx::ValueInfoProto& output : *graph.mutable_output())
    if (outputs.contains(output.name())) restore(output, *outputs.at(output.name()), keepsName);
  for (onnx::ValueInfoProto& value : *graph.mutable_value_info())
    if (values.contains(value.name())) restore(value, *values.at(value.name()), keepsName);

  std::map<std::string, int> places;
  for (const onnx::ValueInfoProto& input : original_.graph().input())
    places.emplace(input.name(), places.size());
  std::stable_sort(graph.mutable_input()->pointer_begin(), graph.mutable_input()->pointer_end(),
                   [&](const onnx::ValueInfoProto* a, const onnx::ValueInfoProto* b) {
                     const auto placeOf = [&](const std::string& name) {
                       return places.contains(name) ? places.at(name) : INT32_MAX;
                     };
                     return placeOf(a->name()) < placeOf(b->name());
                   });
  std::set<std::string> tensors;
  for (const onnx::NodeProto& node : graph.node()) {
    tensors.insert(node.input().begin(), node.input().end());
    tensors.insert(node.output().begin(), node.output().end());
  }
  for (const onnx::TensorAnnotation& annotation : original_.graph().quantization_annotation())
    if (tensors.contains(annotation.tensor_name()))
      *graph.add_quantization_annotation() = annotation;
}

}  // namespace irscope
