#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace irscope {

/// A `nearest_mode` of ours, for a Resize of opset 10: up on an axis that shrinks, and else down.
inline constexpr std::string_view kRoundingByScale = "by_scale";

/// An element that goes into an interpolated value, and its share.
struct Tap {
  int64_t index = 0;
  double weight = 0;
};

enum class Filter : uint8_t { Nearest, Linear, Cubic };

/// By the `mode` of a Resize or a GridSample. Throws an `Error` for another name.
Filter filterNamed(const std::string& mode);

struct Interpolation {
  Filter filter = Filter::Linear;
  double cubicCoefficient = -0.75;
  /// Above 1, the filter is widened against aliasing, and the weights no longer add up to 1.
  double stretch = 1;
};

/// The taps around a position on an endless axis. `Nearest` wants one that is rounded already.
void appendTaps(std::vector<Tap>& taps, double position, const Interpolation& interpolation);

}  // namespace irscope
