#include "core/compiler/sources/onnx/checker.h"

#include <onnx/checker.h>

#include <set>

#include "core/compiler/sources/onnx/model_file.h"
#include "core/platform/files.h"

namespace irscope {
namespace {

constexpr const char* kWithdrawn = "withdrawn";

/// The checker passes over these ops too, but says so on standard output.
void hideExperimentalOps(onnx::GraphProto& graph) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (onnx::checker::check_is_experimental_op(node)) node.set_domain(kWithdrawn);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute())
      if (attribute.has_g()) hideExperimentalOps(*attribute.mutable_g());
  }
}

}  // namespace

std::string checkerFaultOf(onnx::ModelProto& model) {
  constexpr size_t kLargestRead = 4096;
  google::protobuf::RepeatedPtrField<onnx::TensorProto> weights;
  weights.Swap(model.mutable_graph()->mutable_initializer());
  onnx::ModelProto outline = model;
  weights.Swap(model.mutable_graph()->mutable_initializer());
  hideExperimentalOps(*outline.mutable_graph());
  onnx::OperatorSetIdProto& withdrawn = *outline.add_opset_import();
  withdrawn.set_domain(kWithdrawn);
  withdrawn.set_version(1);

  std::set<std::string> inputs;
  for (const onnx::ValueInfoProto& input : model.graph().input()) inputs.insert(input.name());
  for (const onnx::TensorProto& tensor : model.graph().initializer()) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL &&
        tensor.ByteSizeLong() <= kLargestRead) {
      *outline.mutable_graph()->add_initializer() = tensor;
    } else if (!inputs.contains(tensor.name())) {
      onnx::ValueInfoProto& input = *outline.mutable_graph()->add_input();
      input.set_name(tensor.name());
      auto& type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(tensor.data_type());
      for (const int64_t extent : tensor.dims())
        type.mutable_shape()->add_dim()->set_dim_value(extent);
      type.mutable_shape();
    }
  }
  try {
    onnx::checker::check_model(outline, true);
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(0, message.find_last_not_of(". \n", message.find('\n')) + 1));
  }
  return {};
}

bool passesChecker(const std::string& path) {
  const auto file = MappedFile::open(path);
  onnx::ModelProto model;
  parseModel(file->bytes(), model, file.get());
  return checkerFaultOf(model).empty();
}

}  // namespace irscope
