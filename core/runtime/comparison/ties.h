#pragma once

#include <algorithm>
#include <array>

#include "core/compiler/ir/node.h"

// Where two scores are equal but for rounding, two correct runs may choose differently, and then
// have different tensors from there on. So may they where one divides by what is nearly zero, or
// draws random numbers.

namespace irscope {

/// The notes of tensors that differ for that reason alone, and so are ok.
inline constexpr std::string_view kTieNote =
    "a near-tie, broken the other way; right on the reference's operands";
inline constexpr std::string_view kPoleNote =
    "rounding, magnified near a pole; right on the reference's operands";
inline constexpr std::string_view kRandomNote = "random, so only its shape was compared";
inline constexpr std::string_view kAfterTieNote =
    "differs after a near-tie, a pole or a random draw; right on the reference's operands";

/// Whether the least change of an operand can change the op's result outright.
inline bool mayTie(const Node& op) {
  constexpr auto kChoosers = std::to_array<std::string_view>(
      {"TopK", "ArgMax", "ArgMin", "NonMaxSuppression", "Greater", "GreaterOrEqual", "Less",
       "LessOrEqual", "Equal", "Floor", "Ceil", "Round", "Sign"});
  if (op.is("Cast")) return !isFloat(dtypeFromOnnx(op.attributes.integer("to")));
  return std::ranges::count(kChoosers, op.kind) > 0;
}

/// Whether the op grows without bound as an operand nears zero.
inline bool hasPole(const Node& op) { return op.is("Div") || op.is("Reciprocal") || op.is("Log"); }

}  // namespace irscope
