#include "core/runtime/comparison/difference.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ir/low_bit.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Spares `measure` its second pass.
constexpr Tolerance kAnything{.element = INFINITY};

/// Over the elements that are finite on both sides, with counts of the others.
struct Sums {
  double actual = 0;
  double reference = 0;
  double error = 0;
  double product = 0;
  double maxAbs = 0;
  double maxRelative = 0;
  double magnitude = 0;
  int64_t count = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t referenceNans = 0;
  int64_t referenceInfinities = 0;
  int64_t clashes = 0;

  void add(double a, double b) {
    if (!std::isfinite(a) || !std::isfinite(b)) {
      nans += static_cast<int>(std::isnan(a));
      infinities += static_cast<int>(std::isinf(a));
      referenceNans += static_cast<int>(std::isnan(b));
      referenceInfinities += static_cast<int>(std::isinf(b));
      if (std::isfinite(b)) magnitude = std::max(magnitude, std::abs(b));
      clashes += static_cast<int>(a != b && !(std::isnan(a) && std::isnan(b)));
      return;
    }
    actual += a * a;
    reference += b * b;
    error += (a - b) * (a - b);
    product += a * b;
    maxAbs = std::max(maxAbs, std::abs(a - b));
    if (b != 0) maxRelative = std::max(maxRelative, std::abs((a - b) / b));
    magnitude = std::max(magnitude, std::abs(b));
    ++count;
  }

  void add(const Sums& other) {
    actual += other.actual;
    reference += other.reference;
    error += other.error;
    product += other.product;
    maxAbs = std::max(maxAbs, other.maxAbs);
    maxRelative = std::max(maxRelative, other.maxRelative);
    magnitude = std::max(magnitude, other.magnitude);
    count += other.count;
    nans += other.nans;
    infinities += other.infinities;
    referenceNans += other.referenceNans;
    referenceInfinities += other.referenceInfinities;
    clashes += other.clashes;
  }

  double rms() const { return count == 0 ? 0 : std::sqrt(reference / static_cast<double>(count)); }
  /// Where the reference is all zero, any error is a complete one.
  double relativeError() const {
    return error == 0 ? 0 : std::sqrt(error / (reference > 0 ? reference : error));
  }

  double cosine() const {
    if (error == 0) return 1;
    return actual > 0 && reference > 0 ? product / std::sqrt(actual) / std::sqrt(reference) : 0;
  }

  ErrorMeasures measures() const {
    return {clashes > 0 ? INFINITY : maxAbs,
            maxRelative,
            relativeError(),
            cosine(),
            rms(),
            magnitude,
            nans,
            infinities,
            referenceNans,
            referenceInfinities,
            clashes};
  }
};

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define IRSCOPE_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define IRSCOPE_WIDEST_VECTORS
#endif

/// Most of a comparison's time goes here. It takes all elements for finite: see `addRun`.
IRSCOPE_WIDEST_VECTORS Sums sumFloats(const float* a, const float* b, int64_t count) {
  double actual = 0, reference = 0, error = 0, product = 0;
  float maxAbs = 0, maxRelative = 0, magnitude = 0;
#pragma omp simd reduction(+ : actual, reference, error, product) \
    reduction(max : maxAbs, maxRelative, magnitude)
  for (int64_t i = 0; i < count; ++i) {
    const double x = a[i];
    const double y = b[i];
    actual += x * x;
    reference += y * y;
    error += (x - y) * (x - y);
    product += x * y;
    const float distance = std::abs(a[i] - b[i]);
    const float size = std::abs(b[i]);
    const float relative = distance / (size > 0 ? size : INFINITY);
    maxAbs = distance > maxAbs ? distance : maxAbs;
    maxRelative = relative > maxRelative ? relative : maxRelative;
    magnitude = size > magnitude ? size : magnitude;
  }
  return {actual, reference, error, product, maxAbs, maxRelative, magnitude, count};
}

template <typename T>
void addRun(Sums& sums, const T* a, const T* b, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr int64_t kWorthVectors = 16;
    if (count >= kWorthVectors) {
      const Sums run = sumFloats(a, b, count);
      if (std::isfinite(run.error + run.maxAbs)) return sums.add(run);
    }
  }
  for (int64_t i = 0; i < count; ++i) sums.add(a[i], b[i]);
}

struct Channel {
  Sums sums;
  /// Elements beyond the channel's tolerance.
  int64_t astray = 0;

  bool isBad() const { return 2 * astray > sums.count; }
};

struct Measurement {
  Sums whole;
  std::vector<Channel> channels;
  int64_t outliers = 0;
};

/// Calls `visit(channel, begin, end)` for each run of elements of one channel.
template <typename Visit>
void forEachRun(const Shape& shape, size_t axis, std::vector<Channel>& channels,
                const Visit& visit) {
  const int64_t size = elementCount(shape);
  const int64_t length =
      axis < shape.size() ? elementCount({shape.begin() + axis + 1, shape.end()}) : size;
  for (int64_t begin = 0; begin < size;) {
    for (Channel& channel : channels) {
      visit(channel, begin, begin + length);
      begin += length;
    }
  }
}

template <typename T>
Measurement measure(std::span<const T> a, std::span<const T> b, const Shape& shape, size_t axis,
                    const Tolerance& tolerance) {
  Measurement m{.channels = std::vector<Channel>(axis < shape.size() ? shape[axis] : 1)};
  forEachRun(shape, axis, m.channels, [&](Channel& channel, int64_t begin, int64_t end) {
    addRun(channel.sums, a.data() + begin, b.data() + begin, end - begin);
  });
  for (const Channel& channel : m.channels) m.whole.add(channel.sums);

  if (std::isinf(tolerance.element)) return m;

  const double rms = m.whole.rms();
  forEachRun(shape, axis, m.channels, [&](Channel& channel, int64_t begin, int64_t end) {
    // A few elements have no scale of their own: one of them may be near zero by chance.
    constexpr int64_t kFewElements = 8;
    const double scale = channel.sums.count < kFewElements ? rms : channel.sums.rms();
    // Rounding to steps is expected of saved integers, but not that it wipes a channel out.
    const double step = channel.sums.actual > 0 ? tolerance.step : 0;
    const double floor = tolerance.channel * scale + tolerance.noise * rms + step;
    if (channel.sums.maxAbs <= std::min(floor, tolerance.element * rms)) return;
    const double slack = tolerance.step;
    for (int64_t i = begin; i < end; ++i) {
      const double magnitude = std::abs(b[i]);
      const double error = std::abs(static_cast<double>(a[i]) - b[i]);
      if (!std::isfinite(error)) continue;
      m.outliers += error > tolerance.element * (magnitude + rms) + slack ? 1 : 0;
      channel.astray += channel.sums.count >= kFewElements || m.channels.size() == 1
                            ? static_cast<int>(error > tolerance.channel * magnitude + floor)
                            : 0;
    }
  });
  return m;
}

Measurement measure(const Tensor& a, const Tensor& b, size_t axis, const Tolerance& tolerance) {
  const auto fitsFloat = [](const Tensor& tensor) {
    return tensor.dtype() == DType::F32 || bitWidth(tensor.dtype()) <= 16;
  };
  if (fitsFloat(a) && fitsFloat(b)) {
    const Tensor x = a.dtype() == DType::F32 ? a : a.castTo(DType::F32);
    const Tensor y = b.dtype() == DType::F32 ? b : b.castTo(DType::F32);
    return measure(x.as<float>(), y.as<float>(), a.shape(), axis, tolerance);
  }
  return measure<double>(a.toDoubles(), b.toDoubles(), a.shape(), axis, tolerance);
}

std::vector<int64_t> badChannels(const Measurement& m) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < std::ssize(m.channels); ++i) {
    if (m.channels[i].isBad()) indices.push_back(i);
  }
  return indices;
}

int64_t worstChannel(const Measurement& m) {
  const auto badness = [](const Channel& channel) {
    return std::pair(channel.sums.clashes, channel.sums.relativeError());
  };
  return std::ranges::max_element(m.channels, {}, badness) - m.channels.begin();
}

/// Empty if there is nothing to object to.
std::string objection(const Measurement& m, int64_t size) {
  if (m.whole.clashes > 0)
    return cat(m.whole.clashes, " of ", size, " elements are NaN or infinite on one side only");
  const std::vector<int64_t> bad = badChannels(m);
  if (!bad.empty() && bad.size() < m.channels.size()) {
    const bool zero =
        std::ranges::all_of(bad, [&](int64_t i) { return m.channels[i].sums.actual == 0; });
    const bool zeroThere =
        std::ranges::all_of(bad, [&](int64_t i) { return m.channels[i].sums.reference == 0; });
    const std::string subject = cat(bad.size() == 1 ? "channel " : "channels ", listed(bad),
                                    bad.size() == 1 ? " is " : " are ");
    if (zeroThere) return subject + "all zero in the reference only";
    return subject + (zero ? "all zero" : "wrong throughout");
  }
  if (!bad.empty()) return "most elements differ";
  return m.outliers > 0 ? cat(m.outliers, " of ", size, " elements differ") : "";
}

TensorComparison agreement(const Tensor& actual, std::string note = {}) {
  TensorComparison result;
  result.shape = actual.shape();
  result.note = std::move(note);
  return result;
}

}  // namespace

TensorComparison incomparable(const Tensor& actual, std::string note) {
  TensorComparison result = agreement(actual, std::move(note));
  result.isWithinTolerance = false;
  result.maxAbs = result.maxRelative = result.relativeError = INFINITY;
  result.cosine = 0;
  return result;
}

ErrorMeasures measureError(const Tensor& actual, const Tensor& reference) {
  if (actual == reference && !isFloat(actual.dtype())) return {};
  const auto isReadable = [](DType dtype) { return isNumeric(dtype) || isLowBit(dtype); };
  if (actual.shape() != reference.shape() || !isReadable(actual.dtype()) ||
      !isReadable(reference.dtype())) {
    return {.maxAbs = INFINITY, .maxRelative = INFINITY, .relativeError = INFINITY, .cosine = 0};
  }
  return actual.size() == 0 ? ErrorMeasures{}
                            : measure(actual, reference, SIZE_MAX, kAnything).whole.measures();
}

std::vector<ErrorMeasures> measureChannels(const Tensor& actual, const Tensor& reference,
                                           size_t axis) {
  if (actual.shape() != reference.shape() || axis >= actual.shape().size() ||
      !isNumeric(actual.dtype()) || !isNumeric(reference.dtype()) || actual.size() == 0) {
    return {};
  }
  std::vector<ErrorMeasures> channels;
  for (const Channel& channel : measure(actual, reference, axis, kAnything).channels) {
    channels.push_back(channel.sums.measures());
  }
  return channels;
}

TensorComparison compareTensors(const Tensor& actual, const Tensor& reference,
                                Tolerance tolerance) {
  const bool sameKind = actual.dtype() == reference.dtype() ||
                        (isNumeric(actual.dtype()) && isNumeric(reference.dtype()) &&
                         isFloat(actual.dtype()) == isFloat(reference.dtype()));
  if (actual.shape() != reference.shape() || !sameKind) {
    return incomparable(
        actual, cat("it is ", typeText(actual), ", and the reference is ", typeText(reference)));
  }
  if (actual.size() == 0) return agreement(actual, "it has no elements");
  if (isLowBit(actual.dtype())) {
    return compareTensors(actual.castTo(DType::F32), reference.castTo(DType::F32), tolerance);
  }
  if (!isNumeric(actual.dtype())) {
    return actual == reference ? agreement(actual) : incomparable(actual, "its bits differ");
  }
  // Only quantised values round: indices, sizes and truth values are right or wrong.
  const bool isQuantised =
      tolerance.steps > 0 && isInteger(actual.dtype()) && bitWidth(actual.dtype()) <= 16;
  if (!isFloat(actual.dtype()) && !isQuantised) tolerance = {};
  if (isQuantised) tolerance.step = tolerance.steps;

  const Measurement m = measure(actual, reference, 1, tolerance);
  TensorComparison result = agreement(actual, objection(m, actual.size()));
  static_cast<ErrorMeasures&>(result) = m.whole.measures();
  if (actual.rank() >= 2) {
    result.worstChannel = worstChannel(m);
    result.badChannels = badChannels(m);
    for (const Channel& channel : m.channels) result.channels.push_back(channel.sums.measures());
  }
  // Sequences and lists of detections keep their features on the last axis.
  if (result.note.empty() && actual.rank() == 3 && m.whole.error > 0) {
    const std::string along = objection(measure(actual, reference, 2, tolerance), actual.size());
    if (!along.empty()) result.note = "on the last axis, " + along;
  }
  // A double cannot tell large integers apart.
  if (result.note.empty() && actual.dtype() == reference.dtype() &&
      bitWidth(actual.dtype()) == 64 && isInteger(actual.dtype()) && actual != reference) {
    result.note = "its bits differ";
  }
  result.isWithinTolerance = result.note.empty();
  if (result.isWithinTolerance && m.whole.count < actual.size()) {
    result.note = cat(actual.size() - m.whole.count, " of ", actual.size(),
                      " elements are NaN or infinite on both sides");
  }
  return result;
}

}  // namespace irscope
