#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions.h"
#include "core/compiler/ops/window.h"

namespace irscope {
namespace {

Window windowOf(const EvalContext& c, bool isGlobal) {
  const Shape input = spatial(c.operand(0).shape());
  return resolveWindow(c.attributes(), input,
                       isGlobal ? input : c.attributes().integers("kernel_shape"));
}

/// Folds the input elements under each window, leaving the padding out.
template <typename Combine>
std::vector<double> pool(const Tensor& source, const Window& window, double initial,
                         const Combine& combine) {
  const auto taps = windowTaps(window);
  const std::vector<double> input = source.toDoubles();
  const int64_t planes = extentOf(source.shape(), 0, 2);
  const int64_t plane = elementCount(window.input);
  const int64_t positions = elementCount(window.output);
  std::vector<double> output(planes * positions, initial);
  for (int64_t p = 0; p < planes; ++p) {
    for (const std::vector<int64_t>& sources : taps) {
      for (int64_t i = 0; i < positions; ++i) {
        double& value = output[p * positions + i];
        if (sources[i] >= 0) value = combine(value, input[p * plane + sources[i]]);
      }
    }
  }
  return output;
}

template <bool IsGlobal>
struct MaxPool {
  static void infer(InferContext& c) { IsGlobal ? inferGlobalPool(c) : inferPool(c); }
  static void evaluate(EvalContext& c) {
    c.set(pool(c.operand(0), windowOf(c, IsGlobal), -HUGE_VAL,
               [](double a, double b) { return std::max(a, b); }));
  }
};

template <bool IsGlobal>
struct AveragePool {
  static void infer(InferContext& c) { IsGlobal ? inferGlobalPool(c) : inferPool(c); }

  static std::vector<double> divisors(Window window, bool countsPadding) {
    for (size_t i = 0; countsPadding && i < window.input.size(); ++i)
      window.input[i] += std::exchange(window.padsBegin[i], 0) + window.padsEnd[i];
    std::vector<double> counts(elementCount(window.output));
    for (const std::vector<int64_t>& sources : windowTaps(window))
      for (size_t i = 0; i < counts.size(); ++i) counts[i] += sources[i] >= 0 ? 1 : 0;
    return counts;
  }
  static void evaluate(EvalContext& c) {
    const Window window = windowOf(c, IsGlobal);
    std::vector<double> sums = pool(c.operand(0), window, 0, std::plus<>());
    const auto counts = divisors(window, c.attributes().integer("count_include_pad") != 0);
    for (size_t i = 0; i < sums.size(); ++i) sums[i] /= counts[i % counts.size()];
    c.set(sums);
  }
};

void inferRoiAlign(InferContext& c) {
  c.setDims({InferContext::unify(c.dims(1, 2)[0], c.dims(2, 1)[0], "its boxes and batch indices"),
             c.dims(0, 4)[1], c.attributes().integer("output_height", 1),
             c.attributes().integer("output_width", 1)});
}

}  // namespace

void inferPool(InferContext& c) {
  c.setDtype(DType::I64, 1);
  const size_t rank = c.attributes().integers("kernel_shape").size();
  if (rank == 0) fail("it has no kernel_shape");
  const Shape kernel = windowAttribute(c.attributes(), "kernel_shape", rank, 1);
  Dims dims = c.dims(0, rank + 2);
  const auto first = dims.begin() + (c.attributes().integer("channels_last") != 0 ? 1 : 2);
  std::ranges::copy(windowOutput(c.attributes(), {first, first + static_cast<int64_t>(rank)},
                                 {kernel.begin(), kernel.end()}),
                    first);
  c.setDims(dims);
  c.setDims(dims, 1);
}

void inferGlobalPool(InferContext& c) {
  Dims dims = c.dims(0);
  if (dims.size() < 2) fail("its operand has rank ", dims.size(), ", but needs at least 2");
  std::fill_n(dims.begin() + (c.attributes().integer("channels_last") != 0 ? 1 : 2),
              dims.size() - 2, 1);
  c.setDims(std::move(dims));
}

OpList poolingOps() {
  return {
      define<MaxPool<false>>("MaxPool", 1),
      define<MaxPool<true>>("GlobalMaxPool", 1),
      define<AveragePool<false>>("AveragePool", 1),
      define<AveragePool<true>>("GlobalAveragePool", 1),
      {"LpPool", 1, inferPool},
      {"RoiAlign", 3, inferRoiAlign},
  };
}

}  // namespace irscope
