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

/// From `first` up to `end`; none if that is no further.
Shape axesBetween(int64_t first, int64_t end);
inline Shape firstAxes(int64_t count) { return axesBetween(0, count); }

/// A row-major tensor seen as lines along one axis. An empty tensor has none.
struct Lines {
  int64_t count;
  int64_t length;
  int64_t stride;

  Lines(const Shape& shape, size_t axis);
  /// The flat position of element `i` of a line.
  int64_t at(int64_t line, int64_t i) const {
    return stride == 1 ? line * length + i : (line / stride * length + i) * stride + line % stride;
  }
};

/// Integers that sort as the elements do, whatever their type. NaN comes last.
std::vector<int64_t> orderKeys(const Tensor& tensor);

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

enum class Joint : uint8_t { SameAxis, NewAxis };

/// Needs at least one tensor. Throws an `Error` if they do not fit together.
Tensor joinAlong(const std::vector<Tensor>& parts, int64_t axis, Joint joint = Joint::SameAxis);

/// Counts a negative index from the end. Throws an `Error` if it is out of range.
int64_t normalizeIndex(int64_t index, int64_t extent);

}  // namespace irscope
