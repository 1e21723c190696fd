#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"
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

/// Flat positions in the whole input; of equal elements, the first.
std::vector<int64_t> placesOfMaxima(const EvalContext& c) {
  const Window window = windowOf(c, false);
  const auto taps = windowTaps(window);
  const std::vector<double> input = c.operand(0).toDoubles();
  const int64_t plane = elementCount(window.input);
  const int64_t positions = elementCount(window.output);
  const bool isColumnMajor = c.attributes().integer("storage_order") != 0;
  std::vector<int64_t> places(elementCount(c.shape()));
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    const int64_t first = i / positions * plane;
    int64_t best = -1;
    for (const std::vector<int64_t>& sources : taps)
      if (const int64_t at = sources[i % positions];
          at >= 0 && (best < 0 || input[first + at] > input[first + best]))
        best = at;
    int64_t transposed = 0;
    for (int64_t axis = std::ssize(window.input), rest = best; best >= 0 && axis-- > 0;
         rest /= window.input[axis])
      transposed = transposed * window.input[axis] + rest % window.input[axis];
    places[i] = first + (isColumnMajor ? transposed : best);
  }
  return places;
}

void requireImage(InferContext& c) {
  const auto& dims = c.type(0).dims;
  for (size_t axis = 1; dims && axis < dims->size(); ++axis)
    c.require(atLeast((*dims)[axis], 1), "something to pool");
}

template <bool IsGlobal>
struct MaxPool {
  static void infer(InferContext& c) { IsGlobal ? inferGlobalPool(c) : inferPool(c); }
  static void evaluate(EvalContext& c) {
    c.set(pool(c.operand(0), windowOf(c, IsGlobal), -HUGE_VAL,
               [](double a, double b) { return std::max(a, b); }));
    if (!IsGlobal && c.wants(1)) c.set(placesOfMaxima(c), 1);
  }
};

template <bool IsGlobal>
struct LpPool {
  static void infer(InferContext& c) { IsGlobal ? inferGlobalPool(c) : inferPool(c); }
  static void evaluate(EvalContext& c) {
    const double p = c.attributes().real("p", 2);
    std::vector<double> sums =
        pool(c.operand(0), windowOf(c, IsGlobal), 0,
             [=](double sum, double x) { return sum + std::pow(std::abs(x), p); });
    for (double& sum : sums) sum = std::pow(sum, 1 / p);
    c.set(sums);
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

struct MaxUnpool {
  /// What the pool's input was, as far as its window tells.
  static Dims unpooled(Dims dims, const Attributes& attributes) {
    const size_t rank = dims.size() - 2;
    const Shape kernel = windowAttribute(attributes, "kernel_shape", rank, 1);
    const Shape strides = windowAttribute(attributes, "strides", rank, 1);
    const Shape pads = windowAttribute(attributes, "pads", 2 * rank, 0);
    for (size_t i = 0; i < rank; ++i)
      dims[i + 2] = (dims[i + 2] - 1) * strides[i] + kernel[i] - pads[i] - pads[i + rank];
    return dims;
  }
  static void infer(InferContext& c) {
    const Dims dims = c.dims(0, c.attributes().integers("kernel_shape").size() + 2);
    c.expect(1, dims);
    if (!c.has(2)) return c.setDims(unpooled(dims, c.attributes()));
    if (auto shape = c.shapeFrom(2, "the sizes of its result")) c.setDims(std::move(*shape));
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Shape& given = c.operand(0).shape();
    // ONNX's reference counts the indices in the unpooled shape, and ONNX Runtime in the given one.
    if (Dims(shape.begin(), shape.end()) != unpooled({given.begin(), given.end()}, c.attributes()))
      throw Unsupported("a MaxUnpool to another shape than its window gives");
    std::vector<int64_t> sources(elementCount(shape), -1);
    for (int64_t i = 0; const int64_t place : c.operand(1).toInts())
      sources[normalizeIndex(place, std::ssize(sources))] = i++;
    c.set(take(c.operand(0).reshaped({c.operand(0).size()}), 0, sources).reshaped(shape));
  }
};

}  // namespace

void inferPool(InferContext& c) {
  c.setDtype(DType::I64, 1);
  const size_t rank = c.attributes().integers("kernel_shape").size();
  if (rank == 0) fail("it has no kernel_shape");
  const Shape kernel = windowAttribute(c.attributes(), "kernel_shape", rank, 1);
  Dims dims = c.dims(0, rank + 2);
  const auto first = dims.begin() + (takesChannelsLast(c.node()) ? 1 : 2);
  const Dims input(first, first + static_cast<int64_t>(rank));
  const Dims window(kernel.begin(), kernel.end());
  requireImage(c);
  const Dims lenient = lenientPoolOutput(c.attributes(), input, window);
  for (const Dim size : lenient) c.require(atLeast(size, 0), "its kernel to fit its input");
  std::ranges::copy(c.isExacting() ? lenient : windowOutput(c.attributes(), input, window), first);
  c.setDims(dims);
  c.setDims(dims, 1);
}

void inferGlobalPool(InferContext& c) {
  Dims dims = c.dims(0);
  if (dims.size() < 2) fail("its operand has rank ", dims.size(), ", but needs at least 2");
  requireImage(c);
  std::fill_n(dims.begin() + (takesChannelsLast(c.node()) ? 1 : 2), dims.size() - 2, 1);
  c.setDims(std::move(dims));
}

namespace {

OpList poolingOps() {
  using enum Arithmetic;
  return allWith(
      {
          define<MaxPool<false>>("MaxPool", 1).with(Exact, Trait::HasNhwcForm, Trait::KeepsScale),
          define<MaxPool<true>>("GlobalMaxPool", 1)
              .with(Exact, Trait::HasNhwcForm, Trait::PoolsGlobally),
          define<AveragePool<false>>("AveragePool", 1).with(Reduction, Trait::HasNhwcForm),
          define<AveragePool<true>>("GlobalAveragePool", 1)
              .with(Reduction, Trait::HasNhwcForm, Trait::PoolsGlobally),
          define<LpPool<false>>("LpPool", 1).with(Reduction, Trait::HasNhwcForm),
          define<LpPool<true>>("GlobalLpPool", 1).with(Reduction, Trait::PoolsGlobally),
          define<MaxUnpool>("MaxUnpool", 2).with(Exact, Trait::NeedsMore),
      },
      Family::Pooling);
}

const OpRegistration kPoolingOps{poolingOps};

}  // namespace
}  // namespace irscope
