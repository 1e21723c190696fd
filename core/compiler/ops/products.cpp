#include "core/compiler/ops/products.h"

#include <algorithm>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/window.h"

namespace irscope {

std::vector<double> multiplyMatrices(Tensor a, Tensor b, const Shape& shape) {
  std::vector<double> output(elementCount(shape));
  if (output.empty()) return output;
  Shape batch = shape;
  batch.resize(batch.size() - (a.rank() > 1 ? 1 : 0) - (b.rank() > 1 ? 1 : 0));
  if (a.rank() == 1) a = a.reshaped({1, a.size()});
  if (b.rank() == 1) b = b.reshaped({b.size(), 1});
  const int64_t rows = a.shape()[a.rank() - 2];
  const int64_t depth = a.shape().back();
  const int64_t columns = b.shape().back();
  const auto batched = [&](const Tensor& matrices, int64_t height, int64_t width) {
    Shape all = batch;
    all.insert(all.end(), {height, width});
    return broadcastTo(matrices, all);
  };
  const std::vector<double> left = batched(a, rows, depth).toDoubles();
  const bool sharesRight = b.rank() == 2;
  const Tensor right = sharesRight ? b : batched(b, depth, columns);
  const auto multiplyBy = [&](const auto* factors) {
    for (int64_t i = 0; i < elementCount(batch); ++i)
      multiplyAdd(left.data() + i * rows * depth, factors + (sharesRight ? 0 : i * depth * columns),
                  output.data() + i * rows * columns, rows, depth, columns, columns);
  };
  if (isFloat(b.dtype()) && b.dtype() != DType::F64)
    multiplyBy(right.castTo(DType::F32).as<float>().data());
  else
    multiplyBy(right.castTo(DType::F64).as<double>().data());
  return output;
}

std::vector<double> channelsAtBias(const Tensor& bias, const Shape& shape) {
  if (!bias) return std::vector<double>(elementCount(shape));
  Shape perChannel(shape.size() - 1, 1);
  perChannel[0] = shape[1];
  return broadcastTo(bias.reshaped(perChannel), shape).toDoubles();
}

std::vector<double> convolve(const Tensor& input, const Tensor& weights, const Tensor& bias,
                             const Attributes& attributes, const Shape& shape) {
  constexpr int64_t kStrip = 120;  // Output positions at a time, so that the patches stay small.
  std::vector<double> output = channelsAtBias(bias, shape);
  if (output.empty() || weights.size() == 0) return output;
  const Shape& x = input.shape();
  const Shape& w = weights.shape();
  const auto taps = windowTaps(resolveWindow(attributes, spatial(x), spatial(w)));
  const std::vector<double> values = input.toDoubles();
  const std::vector<double> factors = weights.toDoubles();

  const int64_t groups = attributes.integer("group", 1);
  const int64_t filters = w[0] / groups;
  const int64_t depth = extentOf(w, 1);
  const int64_t plane = extentOf(x, 2);
  const int64_t positions = extentOf(shape, 2);
  std::vector<double> patches(depth * kStrip);
  for (int64_t slab = 0; slab < x[0] * groups; ++slab) {
    for (int64_t first = 0; first < positions; first += kStrip) {
      const int64_t count = std::min(kStrip, positions - first);
      double* patch = patches.data();
      for (int64_t channel = slab * w[1]; channel < (slab + 1) * w[1]; ++channel)
        for (const std::vector<int64_t>& sources : taps)
          for (const int64_t source : std::span(sources).subspan(first, count))
            *patch++ = source < 0 ? 0 : values[channel * plane + source];
      multiplyAdd(factors.data() + slab % groups * filters * depth, patches.data(),
                  output.data() + slab * filters * positions + first, filters, depth, count,
                  positions);
    }
  }
  return output;
}

}  // namespace irscope
