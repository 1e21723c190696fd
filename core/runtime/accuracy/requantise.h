#pragma once

#include "core/compiler/ir/tensor.h"

namespace irscope {

struct QuantisedWeights {
  Tensor integers;
  Tensor scales;
  Tensor zeros;
};

/// The largest magnitude of each index along `axis`, of f32 values.
std::vector<float> channelPeaksOf(const Tensor& values, size_t axis);

/// With a scale for each channel and 0 in the middle of `dtype`. With `clips`, each scale is that
/// of the least squared error, and else the largest weight just fits.
QuantisedWeights perChannel(const Tensor& weights, size_t axis, DType dtype, bool clips);

/// For MatMulNBits, from f32[columns, depth]. Each block gets the scale and the zero point of the
/// least squared error among a few.
QuantisedWeights inBlocks(const Tensor& weights, int64_t bits, int64_t block);

}  // namespace irscope
