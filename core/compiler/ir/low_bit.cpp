#include "core/compiler/ir/low_bit.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace irscope {
namespace {

constexpr int kNone = -1;

/// The codes are those of positive values.
struct MiniFloat {
  int mantissaBits;
  int bias;
  int sign;
  int largest;
  int infinity;
  /// Equal to `sign` where NaN takes the place of the negative zero.
  int nan;

  double decode(int code) const {
    const int magnitude = code & ~sign;
    const double direction = (code & sign) != 0 ? -1 : 1;
    if (magnitude == infinity) return direction * HUGE_VAL;
    if (code == nan || magnitude > largest) return NAN;
    const int exponent = magnitude >> mantissaBits;
    const int mantissa = magnitude - (std::max(exponent - 1, 0) << mantissaBits);
    return direction * std::ldexp(mantissa, std::max(exponent, 1) - bias - mantissaBits);
  }

  int encode(double value, bool saturates) const {
    const int negative = std::signbit(value) ? sign : 0;
    if (std::isnan(value)) return nan == kNone ? negative ^ sign : nan | negative;
    const double size = std::min(std::abs(value), 0x1p100);
    const int exponent = std::max(std::ilogb(size), 1 - bias);
    // The mantissa's leading one carries into the exponent, which also serves subnormals.
    int code = ((exponent + bias - 1) << mantissaBits) +
               static_cast<int>(std::nearbyint(std::ldexp(size, mantissaBits - exponent)));
    if (code > largest)
      code = saturates || nan == kNone ? largest : infinity != kNone ? infinity : nan;
    return code == 0 && nan == sign ? 0 : code | negative;
  }
};

std::optional<MiniFloat> formatOf(DType dtype) {
  if (dtype == DType::F8E4M3FN) return MiniFloat{3, 7, 0x80, 0x7E, kNone, 0x7F};
  if (dtype == DType::F8E4M3FNUZ) return MiniFloat{3, 8, 0x80, 0x7F, kNone, 0x80};
  if (dtype == DType::F8E5M2) return MiniFloat{2, 15, 0x80, 0x7B, 0x7C, 0x7E};
  if (dtype == DType::F8E5M2FNUZ) return MiniFloat{2, 16, 0x80, 0x7F, kNone, 0x80};
  if (dtype == DType::F4E2M1) return MiniFloat{1, 1, 0x8, 0x7, kNone, kNone};
  return std::nullopt;
}

constexpr int kExponentBias = 127;
constexpr int kExponentNan = 0xFF;

int encodeExponent(double value, LowBitRounding rounding) {
  if (std::isnan(value)) return kExponentNan;
  const double size = std::clamp(std::abs(value), 0x1p-200, 0x1p200);
  const double mantissa = std::ldexp(size, -std::ilogb(size));
  const bool goesUp = rounding.exponents == ExponentRounding::Up
                          ? mantissa > 1
                          : rounding.exponents == ExponentRounding::Nearest && mantissa >= 1.5;
  const int code = std::ilogb(size) + kExponentBias + (goesUp ? 1 : 0);
  const int inRange = std::clamp(code, 0, kExponentNan - 1);
  return code == inRange || rounding.saturates ? inRange : kExponentNan;
}

}  // namespace

bool isLowBit(DType dtype) { return dtype >= DType::F8E4M3FN; }

bool isLowBitFloat(DType dtype) { return dtype == DType::F8E8M0 || formatOf(dtype); }

Tensor encodeLowBit(DType dtype, Shape shape, std::span<const double> values,
                    LowBitRounding rounding) {
  Tensor tensor(dtype, std::move(shape));
  const auto format = formatOf(dtype);
  const int bits = bitWidth(dtype);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    int code = 0;
    if (format)
      code = format->encode(values[i], rounding.saturates);
    else if (dtype == DType::F8E8M0)
      code = encodeExponent(values[i], rounding);
    else if (std::isfinite(values[i]))
      code = static_cast<int>(std::fmod(values[i], 256));
    tensor.mutableBytes()[i * bits / 8] |=
        static_cast<std::byte>((code & ((1 << bits) - 1)) << (i * bits % 8));
  }
  return tensor;
}

double lowBitAt(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  const int bits = bitWidth(dtype);
  const int byte = std::to_integer<int>(tensor.bytes()[index * bits / 8]);
  const int code = (byte >> (index * bits % 8)) & ((1 << bits) - 1);
  if (const auto format = formatOf(dtype)) return format->decode(code);
  if (dtype == DType::F8E8M0)
    return code == kExponentNan ? NAN : std::ldexp(1, code - kExponentBias);
  const bool isNegative = (dtype == DType::I4 || dtype == DType::I2) && code >> (bits - 1) != 0;
  return isNegative ? code - (1 << bits) : code;
}

}  // namespace irscope
