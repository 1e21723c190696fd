#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// Sets what one trial's `tensors` decide: the verdict, its grounds, the first divergence and the
/// amplification.
void conclude(Comparison& comparison);

/// The first of the outputs that are beyond tolerance, in the model's order.
std::optional<size_t> leadingOutput(const std::vector<TensorComparison>& tensors);

/// Whether most of the tensor is NaN on both sides, so that it shows nothing.
bool isMostlyNan(const TensorComparison& tensor);

/// The first tensor from which a NaN or an infinity of one side goes on to do harm.
std::optional<size_t> firstHarmfulClash(const std::vector<TensorComparison>& tensors);

}  // namespace irscope
