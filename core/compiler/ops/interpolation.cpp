#include "core/compiler/ops/interpolation.h"

#include <cmath>

#include "core/support/error.h"

namespace irscope {
namespace {

/// Keys' cubic convolution kernel.
double cubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

}  // namespace

Filter filterNamed(const std::string& mode) {
  if (mode == "nearest") return Filter::Nearest;
  if (mode == "linear") return Filter::Linear;
  if (mode != "cubic") fail("its mode '", mode, "' is unknown");
  return Filter::Cubic;
}

void appendTaps(std::vector<Tap>& taps, double position, const Interpolation& interpolation) {
  constexpr double kFarOutside = 0x1p40;
  position = std::fmin(std::fmax(position, -kFarOutside), kFarOutside);  // NaN too
  const bool isCubic = interpolation.filter == Filter::Cubic;
  const double reach = (isCubic ? 2 : 1) * interpolation.stretch;
  for (auto index = static_cast<int64_t>(std::floor(position - reach)) + 1;
       static_cast<double>(index) < position + reach; ++index) {
    const double distance = std::abs(static_cast<double>(index) - position) / interpolation.stretch;
    taps.push_back(
        {index, isCubic ? cubicWeight(distance, interpolation.cubicCoefficient) : 1 - distance});
  }
}

}  // namespace irscope
