#include "core/runtime/accuracy/requantise.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/compiler/ops/indexing.h"

namespace irscope {
namespace {

/// The shares of the full range that are tried.
constexpr std::array kShares{1.0F, 0.97F, 0.94F, 0.9F, 0.85F, 0.8F};

struct Steps {
  float scale = 1;
  /// In steps from the zero point.
  float lowest = 0;
  float highest = 0;

  float of(float value) const {
    // Adding this and taking it away again rounds to even.
    constexpr float kRounder = 0x1.8p23F;
    const float steps = value / scale;
    const float raised = steps > lowest ? steps : lowest;
    return (raised < highest ? raised : highest) + kRounder - kRounder;
  }

  float squaredErrorOf(std::span<const float> values) const {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (const float* at = values.data(); at < values.data() + values.size(); ++at) {
      const float error = of(*at) * scale - *at;
      sum += error * error;
    }
    return sum;
  }
};

template <typename Make>
Steps bestFor(std::span<const float> values, size_t tries, const Make& make) {
  Steps best = make(1.0F);
  float least = tries > 1 ? best.squaredErrorOf(values) : 0;
  for (const float share : std::span(kShares).subspan(1, tries - 1)) {
    const Steps steps = make(share);
    if (const float error = steps.squaredErrorOf(values); error < least) {
      least = error;
      best = steps;
    }
  }
  return best;
}

float scaleFor(float range, float steps) { return range / steps > 1e-30F ? range / steps : 1; }

}  // namespace

std::vector<float> channelPeaksOf(const Tensor& values, size_t axis) {
  std::vector<float> peaks(values.shape()[axis]);
  const int64_t inner = extentOf(values.shape(), axis + 1);
  for (const float *value = values.as<float>().data(), *end = value + values.size(); value < end;)
    for (float& peak : peaks)
      for (int64_t i = 0; i < inner; ++i) peak = std::max(peak, std::abs(*value++));
  return peaks;
}

QuantisedWeights perChannel(const Tensor& weights, size_t axis, DType dtype, bool clips) {
  const std::vector<float> peaks = channelPeaksOf(weights, axis);
  const auto channels = std::ssize(peaks);
  const int64_t inner = extentOf(weights.shape(), axis + 1);
  const int64_t each = weights.size() / channels;
  const auto most = static_cast<float>((1 << (bitWidth(dtype) - 1)) - 1);
  const float zero = isSignedInteger(dtype) ? 0 : most + 1;
  Tensor integers(DType::F32, weights.shape());
  Tensor scales(DType::F32, {channels});
  std::vector<float> values(each);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const auto placeOf = [&](int64_t i) {
      return (i / inner * channels + channel) * inner + i % inner;
    };
    for (int64_t i = 0; i < each; ++i) values[i] = weights.as<float>()[placeOf(i)];
    const Steps steps = bestFor(values, clips ? kShares.size() : 1, [&](float share) {
      return Steps{scaleFor(share * peaks[channel], most), -most, most};
    });
    scales.mutableAs<float>()[channel] = steps.scale;
    for (int64_t i = 0; i < each; ++i)
      integers.mutableAs<float>()[placeOf(i)] = steps.of(values[i]) + zero;
  }
  return {integers.castTo(dtype), scales,
          Tensor::fromDoubles(dtype, {channels}, std::vector<double>(channels, zero))};
}

QuantisedWeights inBlocks(const Tensor& weights, int64_t bits, int64_t block) {
  const int64_t columns = weights.shape()[0];
  const int64_t depth = weights.shape()[1];
  const int64_t blocks = (depth + block - 1) / block;
  const int64_t zeroBytes = (blocks * bits + 7) / 8;
  const auto most = static_cast<float>((1 << bits) - 1);
  QuantisedWeights result{Tensor(DType::U8, {columns, blocks, block * bits / 8}),
                          Tensor(DType::F32, {columns, blocks}),
                          Tensor(DType::U8, {columns, zeroBytes})};
  const auto put = [bits](uint8_t* bytes, int64_t index, float field) {
    bytes[index * bits >> 3] |= static_cast<int>(field) << (index * bits & 7);
  };
#pragma omp parallel for
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t index = 0; index < blocks; ++index) {
      const auto values = weights.as<float>().subspan(column * depth + index * block,
                                                      std::min(block, depth - index * block));
      const float low = std::min(std::ranges::min(values), 0.0F);
      const float range = std::max(std::ranges::max(values), 0.0F) - low;
      const float zero = range > 0 ? std::nearbyint(-low / range * most) : 0;
      const Steps steps = bestFor(values, bits < 8 ? kShares.size() : 1, [&](float share) {
        return Steps{scaleFor(share * range, most), -zero, most - zero};
      });
      result.scales.mutableAs<float>()[column * blocks + index] = steps.scale;
      put(result.zeros.mutableAs<uint8_t>().data() + column * zeroBytes, index, zero);
      uint8_t* bytes = result.integers.mutableAs<uint8_t>().data() +
                       (column * blocks + index) * block * bits / 8;
      for (int64_t i = 0; i < std::ssize(values); ++i) put(bytes, i, steps.of(values[i]) + zero);
    }
  }
  return result;
}

}  // namespace irscope
