#pragma once

#include <span>
#include <vector>

#include "core/compiler/ir/tensor.h"

// The types that only store quantised values: floats of 8 and 4 bits, integers of 4 and 2.

namespace irscope {

bool isLowBit(DType dtype);
bool isLowBitFloat(DType dtype);

/// How f8e8m0, which holds only powers of two, rounds. The other floats round to nearest even.
enum class ExponentRounding : uint8_t { Up, Down, Nearest };

struct LowBitRounding {
  /// Whether a float beyond the range becomes the largest one, and not infinity or NaN.
  bool saturates = true;
  ExponentRounding exponents = ExponentRounding::Up;
};

/// Integers are truncated and wrap round.
Tensor encodeLowBit(DType dtype, Shape shape, std::span<const double> values,
                    LowBitRounding rounding = {});
double lowBitAt(const Tensor& tensor, int64_t index);

}  // namespace irscope
