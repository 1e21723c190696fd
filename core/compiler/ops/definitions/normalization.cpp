#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

struct Moments {
  double mean = 0;
  double variance = 0;
};

/// Of each of `rows` equal runs of the values. Unless `centres`, the mean is taken to be 0.
std::vector<Moments> momentsOf(const std::vector<double>& values, int64_t rows,
                               bool centres = true) {
  std::vector<Moments> moments(rows);
  for (int64_t i = 0; i < rows; ++i) {
    const auto row = std::span(values).subspan(values.size() / rows * i, values.size() / rows);
    const auto count = static_cast<double>(row.size());
    auto& [mean, variance] = moments[i];
    if (centres) mean = std::accumulate(row.begin(), row.end(), 0.0) / count;
    for (const double value : row) variance += (value - mean) * (value - mean);
    variance /= count;
  }
  return moments;
}

double inverseDeviation(const EvalContext& c, const Moments& moments) {
  return 1 / std::sqrt(moments.variance + c.attributes().real("epsilon", 1e-5F));
}

/// Normalises equal runs of the values, one for each of the moments, then scales and shifts them.
void normalize(EvalContext& c, std::vector<double> values, const std::vector<Moments>& moments,
               const Tensor& scale, const Tensor& bias) {
  const auto scales = broadcastTo(scale, c.shape()).toDoubles();
  const auto biases =
      bias ? broadcastTo(bias, c.shape()).toDoubles() : std::vector<double>(values.size());
  for (size_t i = 0; const Moments& row : moments) {
    const double factor = inverseDeviation(c, row);
    for (const size_t end = i + values.size() / moments.size(); i < end; ++i)
      values[i] = (values[i] - row.mean) * factor * scales[i] + biases[i];
  }
  c.set(values);
}

void inferLrn(InferContext& c) {
  if (c.dims(0).size() > 1) c.require(atLeast(c.dims(0)[1], 1), "a channel");
  inferSameShape(c);
}

void inferWithChannels(InferContext& c) {
  if (c.dims(0).size() < 2) fail("its operand has no channels");
  c.expect(1, {c.dims(0)[1]});
  c.expect(2, {c.dims(0)[1]});
  c.require(multipleOf(c.dims(0)[1], std::max<int64_t>(c.attributes().integer("num_groups"), 1)),
            "channels that its groups divide");
  inferSameShape(c);
}

/// InstanceNormalization has one group a channel.
void evaluateGroupNormalization(EvalContext& c) {
  const Shape shape = c.shape();
  if (elementCount(shape) == 0) return c.set(c.operand(0));
  const int64_t groups = c.attributes().integer("num_groups", shape[1]);
  if (groups < 1 || shape[1] % groups != 0)
    fail("its ", shape[1], " channels do not make ", groups, " groups");
  Shape perChannel(shape.size() - 1, 1);
  perChannel[0] = shape[1];
  const std::vector<double> values = c.operand(0).toDoubles();
  normalize(c, values, momentsOf(values, shape[0] * groups), c.operand(1).reshaped(perChannel),
            c.operand(2).reshaped(perChannel));
}

struct BatchNormalization {
  static void infer(InferContext& c) {
    const Dims& dims = c.dims(0);
    Dim channels = dims.size() > 1 ? dims[1] : Dim(1);
    for (size_t i = 1; i < 5; ++i)
      channels = c.unify(channels, c.dims(i, 1)[0], "its channels and its statistics");
    c.setDims(dims);
    for (size_t i = 1; i < c.resultCount(); ++i) c.setType(Type::tensor(c.dtype(3), {channels}), i);
  }
  /// Gives the running statistics as results, and leaves those of the batch in their place.
  static void train(EvalContext& c, std::vector<double>& mean, std::vector<double>& variance) {
    const Shape shape = c.shape();
    const int64_t channels = std::ssize(mean);
    const Tensor planes =
        c.operand(0).reshaped({extentOf(shape, 0, 1), channels, extentOf(shape, 2)});
    const auto moments = momentsOf(transpose(planes, {1, 0, 2}).toDoubles(), channels);
    const double momentum = c.attributes().real("momentum", 0.9F);
    for (int64_t i = 0; i < channels; ++i) {
      mean[i] = std::lerp(moments[i].mean, mean[i], momentum);
      variance[i] = std::lerp(moments[i].variance, variance[i], momentum);
    }
    c.set(mean, 1);
    c.set(variance, 2);
    std::ranges::transform(moments, mean.begin(), &Moments::mean);
    std::ranges::transform(moments, variance.begin(), &Moments::variance);
  }
  static void evaluate(EvalContext& c) {
    const auto scale = c.operand(1).toDoubles();
    const auto bias = c.operand(2).toDoubles();
    auto mean = c.operand(3).toDoubles();
    auto variance = c.operand(4).toDoubles();
    if (c.attributes().integer("training_mode") != 0) train(c, mean, variance);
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

template <bool Centres>
void evaluateLayerNormalization(EvalContext& c) {
  const Shape shape = c.shape();
  const size_t axis = normalizeAxis(c.attributes().integer("axis", -1), shape.size());
  const std::vector<double> values = c.operand(0).toDoubles();
  const auto moments = momentsOf(values, extentOf(shape, 0, axis), Centres);
  normalize(c, values, moments, c.operand(1), c.optional(2));
  std::vector<double> means;
  std::vector<double> factors;
  for (const Moments& row : moments) {
    means.push_back(row.mean);
    factors.push_back(inverseDeviation(c, row));
  }
  c.set(means, 1);
  c.set(factors, 2);
}

void inferRmsNormalization(InferContext& c) {
  c.setDtype(c.dtype(1));
  inferLayerNormalization(c);
}

void evaluateLpNormalization(EvalContext& c) {
  const Lines lines(c.shape(),
                    normalizeAxis(c.attributes().integer("axis", -1), c.operand(0).rank()));
  const bool isEuclidean = c.attributes().integer("p", 2) == 2;
  std::vector<double> values = c.operand(0).toDoubles();
  for (int64_t line = 0; line < lines.count; ++line) {
    const auto at = [&](int64_t i) -> double& { return values[lines.at(line, i)]; };
    double norm = 0;
    for (int64_t i = 0; i < lines.length; ++i)
      norm += isEuclidean ? at(i) * at(i) : std::abs(at(i));
    if (isEuclidean) norm = std::sqrt(norm);
    for (int64_t i = 0; norm != 0 && i < lines.length; ++i) at(i) /= norm;
  }
  c.set(values);
}

void evaluateLrn(EvalContext& c) {
  const int64_t size = c.attributes().integer("size");
  if (size < 1) fail("its size is ", size);
  const double alpha = c.attributes().real("alpha", 1e-4F) / static_cast<double>(size);
  const double beta = c.attributes().real("beta", 0.75);
  const double bias = c.attributes().real("bias", 1);
  const Lines lines(c.shape(), normalizeAxis(1, c.operand(0).rank()));
  const std::vector<double> input = c.operand(0).toDoubles();
  std::vector<double> output = input;
  for (int64_t line = 0; line < lines.count; ++line) {
    for (int64_t i = 0; i < lines.length; ++i) {
      double squares = 0;
      for (int64_t k = std::max<int64_t>(i - (size - 1) / 2, 0);
           k < std::min(i + size / 2 + 1, lines.length); ++k)
        squares += input[lines.at(line, k)] * input[lines.at(line, k)];
      output[lines.at(line, i)] /= std::pow(bias + alpha * squares, beta);
    }
  }
  c.set(output);
}

/// The lines of a Softmax or a Hardmax.
Lines linesOf(const EvalContext& c) {
  const Shape shape = c.shape();
  const size_t axis = normalizeAxis(c.attributes().integer("axis", -1), shape.size());
  // Our own attribute for the meaning before opset 13: all axes from `axis` on make one line.
  if (c.attributes().integer("flatten") == 0) return {shape, axis};
  return {{extentOf(shape, 0, axis), extentOf(shape, axis)}, 1};
}

void evaluateHardmax(EvalContext& c) {
  const Lines lines = linesOf(c);
  const std::vector<double> values = c.operand(0).toDoubles();
  std::vector<double> marks(values.size());
  for (int64_t line = 0; line < lines.count; ++line) {
    int64_t best = lines.at(line, 0);
    for (int64_t i = 1; i < lines.length; ++i)
      if (values[lines.at(line, i)] > values[best]) best = lines.at(line, i);
    marks[best] = 1;
  }
  c.set(marks);
}

template <bool IsLog>
struct Softmax {
  static void infer(InferContext& c) {
    normalizeAxis(c.attributes().integer("axis", -1), c.dims(0).size());
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    const Lines lines = linesOf(c);
    const int64_t length = lines.length;
    std::vector<double> values = c.operand(0).toDoubles();
    for (int64_t line = 0; line < lines.count; ++line) {
      const auto at = [&](int64_t i) -> double& { return values[lines.at(line, i)]; };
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

OpList normalizationOps() {
  const OpList normalizations{
      define<BatchNormalization>("BatchNormalization", 5)
          .with(Arithmetic::Affine, Trait::HasNhwcForm),
      OpDef{"LayerNormalization", 2, inferLayerNormalization, evaluateLayerNormalization<true>}
          .with(Arithmetic::Normalization),
      OpDef{"RMSNormalization", 2, inferRmsNormalization, evaluateLayerNormalization<false>}.with(
          Arithmetic::Normalization),
      OpDef{"InstanceNormalization", 3, inferWithChannels, evaluateGroupNormalization}.with(
          Arithmetic::Normalization, Trait::HasNhwcForm),
      OpDef{"GroupNormalization", 3, inferWithChannels, evaluateGroupNormalization}.with(
          Arithmetic::Normalization, Trait::HasNhwcForm),
      {"LpNormalization", 1, inferSameShape, evaluateLpNormalization},
      OpDef{"LRN", 1, inferLrn, evaluateLrn}.with(Trait::HasNhwcForm),
      {"MeanVarianceNormalization", 1, inferSameShape},
  };
  const OpList softmaxes{
      {"Hardmax", 1, inferSameShape, evaluateHardmax},
      define<Softmax<false>>("Softmax", 1).with(Arithmetic::Softmax),
      define<Softmax<true>>("LogSoftmax", 1).with(Arithmetic::Softmax),
  };
  return joined(
      {allWith(normalizations, Family::Normalization), allWith(softmaxes, Family::Activation)});
}

const OpRegistration kNormalizationOps{normalizationOps};

}  // namespace

/// Also gives the statistics of each row, which keep the axes before `axis`.
void inferLayerNormalization(InferContext& c) {
  Dims dims = c.dims(0);
  c.setDims(dims);
  const auto first = dims.begin() + normalizeAxis(c.attributes().integer("axis", -1), dims.size());
  c.require(atLeast(product({first, dims.end()}), 1), "something to normalise");
  c.requireBroadcastTo(1, dims);
  c.requireBroadcastTo(2, dims);
  std::fill(first, dims.end(), 1);
  const DType statistics = dtypeFromOnnx(c.attributes().integer("stash_type", 1));
  for (size_t i = 1; i < c.resultCount(); ++i) c.setType(Type::tensor(statistics, dims), i);
}

}  // namespace irscope
