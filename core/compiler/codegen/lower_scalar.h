#pragma once

#include <optional>
#include <vector>

#include "core/compiler/codegen/loop_nest.h"
#include "core/compiler/ir/node.h"

namespace irscope {

/// Empty where an operand was left out.
using Terms = std::vector<std::optional<Term>>;

Term append(LoopBody& body, Instruction instruction);

/// Appends what an op computes for one element of type `result`, before any rounding to a narrow
/// float. Empty if it has no such form.
std::optional<Term> lowerScalar(LoopBody& body, const Node& op, const Terms& operands,
                                DType result);

/// Whether ops of this kind can stand in a loop nest, given fitting types and attributes.
bool hasScalarForm(const Node& op);

/// Whether such an op combines the elements along some axes, as sums and normalisations do.
bool reduces(const Node& op);
/// Whether it leaves one element for them, unlike a normalisation.
bool shrinks(const Node& op);
/// Which axes of its first operand those are. `axes` is the data of its second operand, if that is
/// constant. Empty if they are not known, or if there are none.
std::optional<std::vector<bool>> reducedAxes(const Node& op, size_t rank, const Tensor& axes);

}  // namespace irscope
