#include "core/compiler/ops/standard/schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/compiler/ops/standard/export_opset.h"
#include "core/support/text.h"

namespace irscope {

std::vector<StandardOp> standardOps() {
  std::vector<StandardOp> ops;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    if (!schema.domain().empty()) continue;
    const auto isString = [](const auto* type) { return *type == "tensor(string)"; };
    ops.push_back(
        {schema.Name(), schema.since_version(),
         schema.HasFunction() || schema.HasContextDependentFunction(),
         !schema.inputs().empty() && std::ranges::all_of(schema.inputs()[0].GetTypes(), isString)});
  }
  std::ranges::sort(ops, {}, &StandardOp::name);
  return ops;
}

std::optional<int> sinceVersion(const std::string& op, int64_t opset) {
  const onnx::OpSchema* newest = onnx::OpSchemaRegistry::Schema(op, "");
  if (!newest) return std::nullopt;
  for (auto version = static_cast<int>(std::clamp<int64_t>(opset, 1, newest->since_version()));;
       ++version)
    if (const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, version, ""))
      return schema->since_version();
}

std::string operandNameOf(const std::string& op, size_t index) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, "");
  if (!schema || index >= schema->inputs().size()) return {};
  const auto& operand = schema->inputs()[index];
  return operand.GetOption() == onnx::OpSchema::Variadic ? std::string() : operand.GetName();
}

bool operandAccepts(const std::string& kind, size_t operand, DType dtype) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(kind, kExportOpset);
  if (schema == nullptr || schema->inputs().empty()) return false;
  const std::string_view type = dtype == DType::F16 ? "tensor(float16)" : "tensor(bfloat16)";
  const auto& formal = schema->inputs()[std::min(operand, schema->inputs().size() - 1)];
  return std::ranges::any_of(formal.GetTypes(), [&](onnx::DataType name) { return *name == type; });
}

std::string faultOf(const onnx::NodeProto& node, const std::map<std::string, int64_t>& opsets) {
  const std::string domain = node.domain() == "ai.onnx" ? "" : node.domain();
  const auto opset = opsets.find(domain);
  if (opset == opsets.end())
    return domain.empty() ? "" : cat("the model imports no opset for its domain '", domain, '\'');
  if (!domain.empty() && domain != "ai.onnx.ml") return {};
  const auto version = static_cast<int>(std::min<int64_t>(opset->second, INT32_MAX));
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), version, domain);
  if (!schema) return cat("opset ", version, " has no such op");
  if (schema->Deprecated()) return cat("opset ", version, " no longer has this op");
  try {
    schema->Verify(node);
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(0, message.find_last_not_of(". \n", message.find('\n')) + 1));
  }
  return {};
}

}  // namespace irscope
