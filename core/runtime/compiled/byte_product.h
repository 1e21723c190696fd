#pragma once

#include "core/runtime/compiled/dnnl_calls.h"

namespace irscope {

/// Unsigned bytes times signed weights, for a processor without VNNI. It widens both to 16 bits, so
/// that no sum saturates.
class ByteProduct {
 public:
  /// `shape` is that of the weights: [depth, columns].
  ByteProduct(const Tensor& weights, const Shape& shape, int64_t rows);

  void operator()(const uint8_t* left, int32_t* sums) const;

 private:
  std::shared_ptr<PackedWeights> weights_;
  int64_t rows_;
  int64_t depth_;
  int64_t columns_;
};

}  // namespace irscope
