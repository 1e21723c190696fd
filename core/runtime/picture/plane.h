#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// Which plane of a tensor to look at.
struct Slicing {
  /// The axes that run down and across; empty for none.
  std::optional<size_t> rows;
  std::optional<size_t> columns;
  /// One for each axis. Those of the rows and the columns are ignored.
  Shape index;

  /// The last two axes that are longer than 1.
  static Slicing usualFor(const Shape& shape);

  bool shows(size_t axis) const { return axis == rows || axis == columns; }
  /// The axis to page through: 1 if it is free and longer than 1, else the last such.
  std::optional<size_t> channelAxis(const Shape& shape) const;
  /// The whole index of an element of the plane.
  Shape indexAt(int64_t row, int64_t column) const;

  bool operator==(const Slicing&) const = default;
};

/// A two-dimensional slice of a tensor.
struct Plane {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<double> values;

  bool isEmpty() const { return values.empty(); }
  double at(int64_t row, int64_t column) const { return values[row * width + column]; }
};

/// Empty if the tensor has no such plane, or is not of numbers.
Plane planeOf(const Tensor& tensor, const Slicing& slicing);

/// 0 where both are the same NaN or infinity.
double differenceOf(double a, double b);
/// Empty if their sizes differ.
Plane difference(const Plane& a, const Plane& b);
/// Likewise, as f32; as f64 where that would lose digits.
Tensor difference(const Tensor& a, const Tensor& b);

/// The usual slicing, at the plane that holds the largest error of a channel, or else of all.
Slicing slicingAtWorst(const Tensor& a, const Tensor& b, std::optional<int64_t> channel);

}  // namespace irscope
