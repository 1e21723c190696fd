#include "core/runtime/picture/distribution.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

int64_t numbersIn(const Tensor& tensor) { return isNumeric(tensor.dtype()) ? tensor.size() : 0; }

}  // namespace

Summary summarise(const Tensor& tensor) {
  Summary summary;
  double squares = 0;
  for (int64_t i = 0; i < numbersIn(tensor); ++i) {
    const double value = tensor.at(i);
    if (!std::isfinite(value)) {
      ++summary.others;
      continue;
    }
    if (++summary.finite == 1) summary.low = summary.high = value;
    summary.low = std::min(summary.low, value);
    summary.high = std::max(summary.high, value);
    const double offset = value - summary.mean;
    summary.mean += offset / summary.finite;
    squares += offset * (value - summary.mean);
  }
  if (summary.finite > 0) summary.deviation = std::sqrt(squares / summary.finite);
  return summary;
}

Bins Bins::spanning(const Summary& a, const Summary& b, int count) {
  if (a.finite == 0) return {b.low, b.high, count};
  if (b.finite == 0) return {a.low, a.high, count};
  return {std::min(a.low, b.low), std::max(a.high, b.high), count};
}

int Bins::of(double value) const {
  // Halved, so that the span of two huge values cannot overflow.
  const double span = high / 2 - low / 2;
  if (span <= 0) return count / 2;
  return static_cast<int>(std::clamp((value / 2 - low / 2) / span * count, 0.0, count - 1.0));
}

std::vector<int64_t> histogramOf(const Tensor& tensor, const Bins& bins) {
  std::vector<int64_t> counts(tensor ? bins.count : 0);
  for (int64_t i = 0; i < numbersIn(tensor); ++i) {
    if (const double value = tensor.at(i); std::isfinite(value)) ++counts[bins.of(value)];
  }
  return counts;
}

std::vector<int64_t> jointHistogramOf(const Tensor& a, const Tensor& b, const Bins& bins) {
  std::vector<int64_t> counts(bins.count * bins.count);
  for (int64_t i = 0; i < std::min(numbersIn(a), numbersIn(b)); ++i) {
    const double x = a.at(i);
    const double y = b.at(i);
    if (std::isfinite(x) && std::isfinite(y)) ++counts[bins.of(x) * bins.count + bins.of(y)];
  }
  return counts;
}

}  // namespace irscope
