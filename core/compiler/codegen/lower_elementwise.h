#pragma once

#include <optional>
#include <vector>

#include "core/compiler/codegen/loop_nest.h"
#include "core/compiler/ir/node.h"

namespace irscope {

/// The index of an instruction in a loop body.
using Term = size_t;
/// Empty where an operand was left out.
using Terms = std::vector<std::optional<Term>>;

Term append(LoopBody& body, Instruction instruction);

/// Appends what an op computes for one element. Empty if it has no scalar form.
std::optional<Term> lowerElementwise(LoopBody& body, const Node& op, const Terms& operands);

}  // namespace irscope
