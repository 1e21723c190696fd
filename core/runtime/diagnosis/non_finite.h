#pragma once

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/comparison/tolerance.h"

namespace irscope {

/// Anything from here on rounds to infinity in f16.
inline constexpr double kBeyondHalf = kLargestHalf + 16;

/// Where NaN or infinity first comes in.
struct NonFinite {
  enum class Kind : uint8_t {
    Overflow,  ///< an f16 is infinite where the other side is finite
    Infinity,
    Nan,
  };
  enum class Side : uint8_t { A, Reference, Both };

  /// An index into `Comparison::tensors`.
  size_t tensor = 0;
  Kind kind = Kind::Nan;
  Side side = Side::A;
};

/// "overflow", "inf", "nan"; "model", "reference", "both".
std::string_view nameOf(NonFinite::Kind kind);
std::string_view nameOf(NonFinite::Side side);

/// The first of one side that does harm, or else the first NaN of both. An infinity that ends at a
/// Softmax does none: attention masks are made of them.
std::optional<NonFinite> firstNonFinite(const Comparison& comparison);

/// The first f32 tensor with an element that f16 could not hold.
std::optional<size_t> firstBeyondHalf(const Comparison& comparison);

}  // namespace irscope
