#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// The logarithmic axis of a chart of relative errors.
struct ErrorAxis {
  /// Powers of ten.
  int low = -8;
  int high = 0;

  static ErrorAxis spanning(const std::vector<TensorComparison>& tensors);

  /// From 0 at the bottom, where no error at all lies too, to 1 at the top, with the infinite.
  double positionOf(double error) const;
  /// The powers to label, at most `count` of them.
  std::vector<int> ticks(int count) const;
};

}  // namespace irscope
