#pragma once

#include <functional>

#include "core/compiler/ops/op_def.h"
#include "core/runtime/judge/estimate.h"

namespace irscope {

/// Gives the results of a standard op, with their bounds.
using StepEstimator = std::function<std::vector<Estimate>(const Node&, std::span<const Estimate>)>;

/// Follows the `expand` of a fused op, whose results must come out with these types' shapes. A
/// result that the node leaves out may be empty.
std::vector<Estimate> estimateExpanded(const Node& op, std::vector<Estimate> operands,
                                       std::span<const Type> types, const StepEstimator& estimate);

/// What the op's rule gives for these operands. Throws an `Error` if it refuses them.
std::vector<Type> resultTypesFor(const Node& op, std::span<const Estimate> operands);

}  // namespace irscope
