#pragma once

#include "core/runtime/comparison.h"
#include "core/runtime/tolerance.h"

namespace irscope {

/// Measures `actual` against `reference`, and fills in all but the names. Floats of different
/// widths compare by value. NaN matches NaN, and an infinity matches itself.
TensorComparison compareTensors(const Tensor& actual, const Tensor& reference, Tolerance tolerance);

}  // namespace irscope
