#include "core/compiler/ops/standard/onnx_inference.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <set>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/standard/protos.h"
#include "core/support/text.h"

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

/// Makes `model` hold just the node. False if too little is known of its operands.
bool describeAlone(onnx::ModelProto& model, const Node& node, std::span<const Type* const> operands,
                   DimAliases& aliases) {
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& proto = *graph.add_node();
  proto.set_op_type(node.op);
  proto.set_domain(node.domain);
  for (const auto& [key, value] : node.attributes)
    writeAttribute(*proto.add_attribute(), key, value);
  for (const Result& result : node.results) proto.add_output(result.name);
  while (!proto.output().empty() && proto.output().rbegin()->empty())
    proto.mutable_output()->RemoveLast();

  std::set<Value> described;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value operand = node.operands[i];
    // ONNX's rules read the types of their operands unchecked.
    if (operand && (!operands[i] || operands[i]->dtype == DType::Unknown)) return false;
    const std::string name =
        operand ? cat("operand ", indexOf(operand.node), '.', operand.index) : "";
    proto.add_input(name);
    if (!operand || !described.insert(operand).second) continue;
    if (const auto& contents = operands[i]->contents; contents && contents->exact) {
      onnx::TensorProto& constant = *graph.add_initializer();
      constant.set_name(name);
      writeTensor(constant, contents->exact);
    } else {
      describeValue(*graph.add_input(), name, aliases.hide(*operands[i]));
    }
  }
  model.set_ir_version(onnx::IR_VERSION);
  return true;
}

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
  onnx::ModelProto model;
  try {
    if (!describeAlone(model, node, operands, aliases)) return types;
    onnx::OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain(node.domain);
    const auto& declared = module.info().opsets;
    opset.set_version(!node.domain.empty() && declared.contains(node.domain)
                          ? declared.at(node.domain)
                          : onnx::OpSchemaRegistry::DomainToVersionRange::Instance()
                                .Map()
                                .at(node.domain)
                                .second);
    // Some of ONNX's rules index their operands unchecked.
    onnx::OpSchemaRegistry::Schema(node.op, node.domain)->Verify(model.graph().node(0));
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
