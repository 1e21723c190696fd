#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace irscope {

/// A 16-bit IEEE-style float. Conversion rounds once, to nearest even.
template <int MantissaBits>
class NarrowFloat {
 public:
  explicit NarrowFloat(double value) : bits_(std::signbit(value) ? kSign : 0) {
    if (std::isnan(value)) {
      bits_ |= kInfinity | kOne / 2;
    } else if (std::isinf(value)) {
      bits_ |= kInfinity;
    } else {
      const int exponent = std::max(std::ilogb(value), 1 - kBias);
      const auto mantissa =
          static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), MantissaBits - exponent)));
      // The mantissa's leading one carries into the exponent, which also serves subnormals.
      bits_ |= std::min((exponent + kBias - 1) * kOne + mantissa, kInfinity);
    }
  }

  explicit operator double() const {
    const int magnitude = bits_ & ~kSign;
    const int exponent = magnitude / kOne;
    double value = std::numeric_limits<double>::quiet_NaN();
    if (magnitude == kInfinity)
      value = std::numeric_limits<double>::infinity();
    else if (magnitude < kInfinity)
      value = std::ldexp(magnitude % kOne + (exponent > 0 ? kOne : 0),
                         std::max(exponent, 1) - kBias - MantissaBits);
    return bits_ & kSign ? -value : value;
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kOne = 1 << MantissaBits;
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kBias = (1 << (14 - MantissaBits)) - 1;

  uint16_t bits_;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

}  // namespace irscope
