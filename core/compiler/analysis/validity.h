#pragma once

#include "core/compiler/ir/module.h"

namespace irscope {

/// What a node's rule gives for its operands as they now stand. Empty if the node breaks the rule.
std::optional<std::vector<Type>> resultTypesIfValid(const NodeTable& table, const Node& node);

}  // namespace irscope
