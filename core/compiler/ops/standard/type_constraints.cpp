#include "core/compiler/ops/standard/type_constraints.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/compiler/ops/standard/export_opset.h"

namespace irscope {

bool operandAccepts(const std::string& kind, size_t operand, DType dtype) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(kind, kExportOpset);
  if (schema == nullptr || schema->inputs().empty()) return false;
  const std::string_view type = dtype == DType::F16 ? "tensor(float16)" : "tensor(bfloat16)";
  const auto& formal = schema->inputs()[std::min(operand, schema->inputs().size() - 1)];
  return std::ranges::any_of(formal.GetTypes(), [&](onnx::DataType name) { return *name == type; });
}

}  // namespace irscope
