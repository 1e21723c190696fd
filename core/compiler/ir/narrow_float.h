#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace irscope {

/// A 16-bit IEEE-style float. Conversion rounds once, to nearest even.
template <int MantissaBits>
class NarrowFloat {
 public:
  explicit NarrowFloat(double value) : bits_(std::signbit(value) ? kSign : 0) {
    const double magnitude = std::abs(value);
    if (std::isnan(value)) {
      bits_ |= kInfinity | kOne / 2;
    } else if (magnitude < kLeastStep * kOne) {
      // The sum has just the precision of a subnormal, so the addition rounds.
      bits_ |= static_cast<uint16_t>(std::bit_cast<uint64_t>(magnitude + kLeastStep * 0x1p52));
    } else {
      const auto wide = std::bit_cast<uint64_t>(magnitude);
      const uint64_t half = (uint64_t{1} << (kDropped - 1)) - 1 + (wide >> kDropped & 1);
      bits_ |= std::min<uint64_t>(((wide + half) >> kDropped) - kRebias, kInfinity);
    }
  }

  explicit operator double() const {
    const int magnitude = bits_ & ~kSign;
    auto value = std::bit_cast<double>((magnitude + kRebias) << kDropped);
    if (magnitude < kOne) value = magnitude * kLeastStep;
    if (magnitude == kInfinity) value = std::numeric_limits<double>::infinity();
    if (magnitude > kInfinity) value = std::numeric_limits<double>::quiet_NaN();
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | uint64_t{bits_} >> 15 << 63);
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kOne = 1 << MantissaBits;
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kBias = (1 << (14 - MantissaBits)) - 1;
  /// How a double differs: in the bits of its mantissa, and in the bias of its exponent.
  static constexpr int kDropped = 52 - MantissaBits;
  static constexpr uint64_t kRebias = uint64_t{1023 - kBias} << MantissaBits;
  static constexpr double kLeastStep =
      std::bit_cast<double>(uint64_t{1024 - kBias - MantissaBits} << 52);

  uint16_t bits_;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

}  // namespace irscope
