#pragma once

#include <vector>

#include "core/compiler/ir/attributes.h"

// The sums of products that several ops are built on, in double.

namespace irscope {

/// c[rows][columns] += a[rows][depth] * b[depth][columns]; the rows of `c` are `pitch` apart.
/// `Factor` is double, or float for weights that are too many to widen.
template <typename Factor>
void multiplyAdd(const double* a, const Factor* b, double* c, int64_t rows, int64_t depth,
                 int64_t columns, int64_t pitch);

/// As MatMul does; `shape` is that of the result.
std::vector<double> multiplyMatrices(Tensor a, Tensor b, const Shape& shape);

/// A result of this shape with each channel at its bias, or at 0 if `bias` is empty.
std::vector<double> channelsAtBias(const Tensor& bias, const Shape& shape);

/// As Conv does; `bias` may be empty.
std::vector<double> convolve(const Tensor& input, const Tensor& weights, const Tensor& bias,
                             const Attributes& attributes, const Shape& shape);

}  // namespace irscope
