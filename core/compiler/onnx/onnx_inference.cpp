#include "core/compiler/onnx/onnx_inference.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>

#include "core/compiler/onnx/export.h"
#include "core/compiler/onnx/proto_reader.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// ONNX can only pass a named dim through, so each expression goes by a name and is put back.
class DimAliases {
 public:
  Type hide(Type type) {
    for (size_t axis = 0; type.dims && axis < type.dims->size(); ++axis) {
      Dim& dim = (*type.dims)[axis];
      // A rule may take a list of integers for a shape, and make one axis for each.
      const bool isLongList = type.dims->size() == 1 && isInteger(type.dtype) &&
                              lessOrEqual(dim, kMaxContents) == Answer::No;
      if (dim.isStatic() && !isLongList) continue;
      const std::string alias = cat("alias", hidden_.size());
      hidden_[alias] = std::exchange(dim, Dim::symbol(alias));
    }
    return type;
  }
  Dim restore(const std::string& alias) const {
    const auto found = hidden_.find(alias);
    return found == hidden_.end() ? Dim::unknown() : found->second;
  }

 private:
  std::map<std::string, Dim> hidden_;
};

}  // namespace

bool isStandardOp(const std::string& name) {
  // The registry takes a while to fill, so ask it last.
  return findOp("", name) || onnx::OpSchemaRegistry::Schema(name);
}

std::vector<Type> inferWithOnnx(const Module& module, const Node& node,
                                std::span<const Type* const> operands) {
  std::vector<Type> types(node.results.size());
  if (!node.regions.empty() || !onnx::OpSchemaRegistry::Schema(node.op, node.domain)) return types;

  DimAliases aliases;
  std::vector<NodeInput> inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i] && node.operands[i]) return types;
    if (!operands[i] || std::ranges::count(inputs, node.operands[i], &NodeInput::value) > 0)
      continue;
    // ONNX's rules read the types of their operands unchecked.
    if (operands[i]->dtype == DType::Unknown) return types;
    const auto& contents = operands[i]->contents;
    inputs.push_back(
        {node.operands[i], aliases.hide(*operands[i]), contents ? contents->exact : Tensor()});
  }

  onnx::ModelProto model;
  try {
    if (!model.ParseFromString(exportNode(module, node, inputs))) return types;
    for (auto& opset : *model.mutable_opset_import())
      if (opset.domain().empty())
        opset.set_version(
            onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second);
    model.mutable_graph()->clear_output();
    // Some of ONNX's rules index their operands unchecked.
    for (const auto& exported : model.graph().node())
      if (const auto* schema =
              onnx::OpSchemaRegistry::Schema(exported.op_type(), exported.domain()))
        schema->Verify(exported);
    onnx::shape_inference::InferShapes(model);
  } catch (const std::exception&) {
    return types;
  }
  for (const onnx::ValueInfoProto& inferred : model.graph().value_info()) {
    const auto result = std::ranges::find(node.results, inferred.name(), &Result::name);
    if (result != node.results.end())
      types[result - node.results.begin()] = readType(
          inferred.type(), [&](const std::string& name, size_t) { return aliases.restore(name); });
  }
  return types;
}

}  // namespace irscope
