#include "core/compiler/analysis/validity.h"

#include "core/compiler/analysis/inference.h"
#include "core/support/error.h"

namespace irscope {

std::optional<std::vector<Type>> resultTypesIfValid(const NodeTable& table, const Node& node) {
  std::vector<const Type*> operands;
  const Type anything = Type::unranked(DType::Unknown);
  for (const Value operand : node.operands) {
    const Type* type = operand ? &table.type(operand) : nullptr;
    operands.push_back(type && !type->isTyped() ? &anything : type);
  }
  try {
    return inferResults(node, operands);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace irscope
