#pragma once

#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// Of the finite elements of a tensor.
struct Summary {
  double low = 0;
  double high = 0;
  double mean = 0;
  double deviation = 0;
  int64_t finite = 0;
  int64_t others = 0;
};

Summary summarise(const Tensor& tensor);

/// Equal steps from `low` to `high`.
struct Bins {
  double low = 0;
  double high = 0;
  int count = 1;

  /// Over both; one without finite elements plays no part.
  static Bins spanning(const Summary& a, const Summary& b, int count);

  int of(double value) const;
  double edge(int bin) const { return low + (high - low) * bin / count; }
};

/// The values that a quantiser can give: `step` apart, from `low` to `high`.
struct ValueGrid {
  double low = 0;
  double high = 0;
  double step = 1;
  /// The tensor has several, and this one has the largest step.
  bool isOneOfMany = false;
};

/// Empty for no tensor.
std::vector<int64_t> histogramOf(const Tensor& tensor, const Bins& bins);

/// How many elements fall into each pair of bins: row by row, A's bin giving the row.
std::vector<int64_t> jointHistogramOf(const Tensor& a, const Tensor& b, const Bins& bins);

}  // namespace irscope
