#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

struct BatchNormalization {
  static void infer(InferContext& c) {
    const Dims& dims = c.dims(0);
    Dim channels = dims.size() > 1 ? dims[1] : Dim(1);
    for (size_t i = 1; i < 5; ++i)
      channels = InferContext::unify(channels, c.dims(i, 1)[0], "its channels and its statistics");
    c.setDims(dims);
    for (size_t i = 1; i < c.resultCount(); ++i) c.setType(Type::tensor(c.dtype(3), {channels}), i);
  }
  static void evaluate(EvalContext& c) {
    if (c.attributes().integer("training_mode") != 0)
      throw Unsupported("BatchNormalization in training mode");
    const auto scale = c.operand(1).toDoubles();
    const auto bias = c.operand(2).toDoubles();
    const auto mean = c.operand(3).toDoubles();
    const auto variance = c.operand(4).toDoubles();
    const double epsilon = c.attributes().real("epsilon", 1e-5F);
    const size_t plane = extentOf(c.shape(), 2);
    std::vector<double> values = c.operand(0).toDoubles();
    for (size_t first = 0; first < values.size(); first += plane) {
      const size_t channel = first / plane % scale.size();
      const double factor = scale[channel] / std::sqrt(variance[channel] + epsilon);
      for (double& value : std::span(values).subspan(first, plane))
        value = (value - mean[channel]) * factor + bias[channel];
    }
    c.set(values);
  }
};

/// Also gives the statistics of each row, which keep the axes before `axis`.
void inferLayerNormalization(InferContext& c) {
  Dims dims = c.dims(0);
  c.setDims(dims);
  std::fill(dims.begin() + normalizeAxis(c.attributes().integer("axis", -1), dims.size()),
            dims.end(), 1);
  const DType statistics = dtypeFromOnnx(c.attributes().integer("stash_type", 1));
  for (size_t i = 1; i < c.resultCount(); ++i) c.setType(Type::tensor(statistics, dims), i);
}

void evaluateLayerNormalization(EvalContext& c) {
  const Shape shape = c.shape();
  const size_t length =
      extentOf(shape, normalizeAxis(c.attributes().integer("axis", -1), shape.size()));
  const double epsilon = c.attributes().real("epsilon", 1e-5F);
  std::vector<double> values = c.operand(0).toDoubles();
  const std::vector<double> scale = c.broadcast(1).toDoubles();
  const auto bias = c.has(2) ? c.broadcast(2).toDoubles() : std::vector<double>(values.size());
  std::vector<double> means;
  std::vector<double> factors;
  for (size_t first = 0; first < values.size(); first += length) {
    const auto row = std::span(values).subspan(first, length);
    const auto count = static_cast<double>(length);
    means.push_back(std::accumulate(row.begin(), row.end(), 0.0) / count);
    for (double& value : row) value -= means.back();
    const double variance = std::inner_product(row.begin(), row.end(), row.begin(), 0.0) / count;
    factors.push_back(1 / std::sqrt(variance + epsilon));
    for (size_t i = first; i < first + length; ++i)
      values[i] = values[i] * factors.back() * scale[i] + bias[i];
  }
  c.set(values);
  if (c.wants(1)) c.set(means, 1);
  if (c.wants(2)) c.set(factors, 2);
}

/// Results: the normalised sum, two statistics, and the sum itself.
void inferSkipLayerNormalization(InferContext& c) {
  inferLayerNormalization(c);
  c.setType(Type::tensor(c.dtype(0), c.dims(0)), 3);
}

template <bool IsLog>
struct Softmax {
  static void infer(InferContext& c) {
    normalizeAxis(c.attributes().integer("axis", -1), c.dims(0).size());
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const size_t axis = normalizeAxis(c.attributes().integer("axis", -1), shape.size());
    // Our own attribute for the meaning before opset 13: all axes from `axis` on make one row.
    const bool flattens = c.attributes().integer("flatten") != 0;
    const int64_t length = flattens ? extentOf(shape, axis) : shape[axis];
    const int64_t stride = flattens ? 1 : extentOf(shape, axis + 1);
    std::vector<double> values = c.operand(0).toDoubles();
    for (int64_t row = 0; length > 0 && row < std::ssize(values) / length; ++row) {
      const auto at = [&](int64_t i) -> double& {
        return values[(row / stride * length + i) * stride + row % stride];
      };
      double peak = -HUGE_VAL;
      for (int64_t i = 0; i < length; ++i) peak = std::max(peak, at(i));
      double sum = 0;
      for (int64_t i = 0; i < length; ++i) sum += std::exp(at(i) -= peak);
      for (int64_t i = 0; i < length; ++i)
        at(i) = IsLog ? at(i) - std::log(sum) : std::exp(at(i)) / sum;
    }
    c.set(values);
  }
};

}  // namespace

OpList normalizationOps() {
  return {
      define<BatchNormalization>("BatchNormalization", 5),
      {"LayerNormalization", 2, inferLayerNormalization, evaluateLayerNormalization},
      {"SimplifiedLayerNormalization", 2, inferLayerNormalization},
      {"com.microsoft.SkipLayerNormalization", 3, inferSkipLayerNormalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", 3, inferSkipLayerNormalization},
      {"GroupNormalization", 3, inferSameShape},
      {"MeanVarianceNormalization", 1, inferSameShape},
      {"Hardmax", 1, inferSameShape},
      define<Softmax<false>>("Softmax", 1),
      define<Softmax<true>>("LogSoftmax", 1),
  };
}

}  // namespace irscope
