#pragma once

#include <string_view>
#include <vector>

#include "core/compiler/ir/node.h"

/// How the IR of a dump says what is the same in every format.
namespace irscope::dumps {

/// The `op` of structure nodes. An item has the attribute "index".
inline constexpr std::string_view kTuple = "tuple";
inline constexpr std::string_view kItem = "item";
inline constexpr std::string_view kAlias = "alias";
/// The `op` of a call of a function, in the formats that have no word for it.
inline constexpr std::string_view kCall = "call";
/// The `op` of the node that stands for a statement which could not be read.
inline constexpr std::string_view kUnreadable = "unreadable";
/// The `op` of a TIR function.
inline constexpr std::string_view kPrimFunc = "T.prim_func";

/// An attribute of a call that writes into its operands. For each of its last results, it gives the
/// index of the buffer among the `flattened` operands.
inline constexpr std::string_view kWrites = "writes";

/// An attribute of a `linalg.generic`: "conv", "add + relu".
inline constexpr std::string_view kComputes = "computes";
/// An attribute of a statement of TIR: the loops around it, from the outside in.
inline constexpr std::string_view kLoops = "loops";

/// The operands of a node with each tuple replaced by its members.
template <typename NodeOf>
std::vector<Value> flattened(const Node& node, const NodeOf& nodeOf) {
  std::vector<Value> values;
  for (const Value operand : node.operands) {
    const Node& producer = nodeOf(operand.node);
    if (producer.role == Role::Structure && producer.op == kTuple)
      values.insert(values.end(), producer.operands.begin(), producer.operands.end());
    else
      values.push_back(operand);
  }
  return values;
}

}  // namespace irscope::dumps
