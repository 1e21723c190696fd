#pragma once

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/comparison/tolerance.h"

namespace irscope {

/// Measures `actual` against `reference`, and fills in all but the names. Floats of different
/// widths compare by value. NaN matches NaN, and an infinity matches itself.
TensorComparison compareTensors(const Tensor& actual, const Tensor& reference, Tolerance tolerance);

/// Just the measures. They are infinite for tensors that cannot be measured against each other.
ErrorMeasures measureError(const Tensor& actual, const Tensor& reference);

/// The row for two tensors that cannot be measured against each other.
TensorComparison incomparable(const Tensor& actual, std::string note);

/// One for each index along `axis`. Empty unless both are numbers of one shape that has the axis.
std::vector<ErrorMeasures> measureChannels(const Tensor& actual, const Tensor& reference,
                                           size_t axis);

}  // namespace irscope
