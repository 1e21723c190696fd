#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/tensor.h"

// Moving elements about, whatever their type.

namespace irscope {

/// Row-major, in elements.
Shape stridesOf(const Shape& shape);

/// The product of the extents from `begin` up to `end`, or up to the last.
int64_t extentOf(const Shape& shape, size_t begin, size_t end = SIZE_MAX);

/// Steps a row-major index; false once it has wrapped round.
bool advance(Shape& index, const Shape& shape);

/// The result's element at `index` is the source's at `offset + index · strides`.
Tensor stridedCopy(const Tensor& source, const Shape& shape, const Shape& strides,
                   int64_t offset = 0);
Tensor broadcastTo(const Tensor& source, const Shape& shape);
Tensor transpose(const Tensor& source, const std::vector<int64_t>& permutation);

/// Picks slices along an axis. An index of -1 gives `fill`, or zeros without one.
Tensor take(const Tensor& source, size_t axis, std::span<const int64_t> indices,
            const Tensor& fill = {});

/// Counts a negative index from the end. Throws an `Error` if it is out of range.
int64_t normalizeIndex(int64_t index, int64_t extent);

}  // namespace irscope
