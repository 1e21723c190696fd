#include "core/runtime/picture/error_axis.h"

#include <algorithm>

namespace irscope {

ErrorAxis ErrorAxis::spanning(const std::vector<TensorComparison>& tensors) {
  double least = INFINITY;
  double most = 0;
  bool hasInfinite = false;
  for (const TensorComparison& tensor : tensors) {
    for (const double error : {tensor.severity(), tensor.local ? tensor.local->severity() : 0}) {
      hasInfinite |= std::isinf(error);
      if (error <= 0 || !std::isfinite(error)) continue;
      least = std::min(least, error);
      most = std::max(most, error);
    }
  }
  if (most == 0) return {};
  constexpr int kMostDecades = 16;
  int high = static_cast<int>(std::ceil(std::log10(most)));
  if (hasInfinite) high = std::max(high + 1, 0);
  const int low = static_cast<int>(std::floor(std::log10(least) - 0.3));
  return {std::clamp(low, high - kMostDecades, high - 2), high};
}

double ErrorAxis::positionOf(double error) const {
  if (std::isnan(error)) return 1;
  return std::clamp((std::log10(error) - low) / (high - low), 0.0, 1.0);
}

std::vector<int> ErrorAxis::ticks(int count) const {
  std::vector<int> powers;
  const int step = (high - low) / std::max(count, 1) + 1;
  for (int power = high; power > low; power -= step) powers.push_back(power);
  return powers;
}

}  // namespace irscope
