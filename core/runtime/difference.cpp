#include "core/runtime/difference.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/support/text.h"

namespace irscope {
namespace {

/// Over the elements that are finite on both sides.
struct Sums {
  double actual = 0;
  double reference = 0;
  double error = 0;
  double product = 0;
  double maxAbs = 0;
  int64_t count = 0;

  void add(double a, double b) {
    actual += a * a;
    reference += b * b;
    error += (a - b) * (a - b);
    product += a * b;
    maxAbs = std::max(maxAbs, std::abs(a - b));
    ++count;
  }

  void add(const Sums& other) {
    actual += other.actual;
    reference += other.reference;
    error += other.error;
    product += other.product;
    maxAbs = std::max(maxAbs, other.maxAbs);
    count += other.count;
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
};

struct Channel {
  Sums sums;
  /// Elements beyond the channel's tolerance.
  int64_t astray = 0;
  /// Elements that are NaN or infinite on one side, and not the same on the other.
  int64_t clashes = 0;

  bool isBad() const { return 2 * astray > sums.count; }
};

struct Measurement {
  Sums whole;
  std::vector<Channel> channels;
  int64_t outliers = 0;
  int64_t clashes = 0;
  /// NaN or infinite alike on both sides.
  int64_t sharedNonFinite = 0;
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
    Sums run;
    for (int64_t i = begin; i < end; ++i) {
      if (std::isfinite(a[i]) && std::isfinite(b[i])) {
        run.add(a[i], b[i]);
      } else if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) {
        ++m.sharedNonFinite;
      } else {
        ++channel.clashes;
        ++m.clashes;
      }
    }
    channel.sums.add(run);
    m.whole.add(run);
  });

  const double rms = m.whole.rms();
  forEachRun(shape, axis, m.channels, [&](Channel& channel, int64_t begin, int64_t end) {
    // A few elements have no scale of their own: one of them may be near zero by chance.
    constexpr int64_t kFewElements = 8;
    const double scale = channel.sums.count < kFewElements ? rms : channel.sums.rms();
    const double floor = tolerance.channel * scale + tolerance.noise * rms + tolerance.absolute;
    if (channel.sums.maxAbs <= std::min(floor, tolerance.element * rms)) return;
    for (int64_t i = begin; i < end; ++i) {
      const double magnitude = std::abs(b[i]);
      const double error = std::abs(static_cast<double>(a[i]) - b[i]);
      if (!std::isfinite(error)) continue;
      m.outliers += error > tolerance.element * (magnitude + rms) + tolerance.absolute ? 1 : 0;
      channel.astray += channel.sums.count >= kFewElements || m.channels.size() == 1
                            ? static_cast<int>(error > tolerance.channel * magnitude + floor)
                            : 0;
    }
  });
  if (m.whole.relativeError() < tolerance.whole) m.outliers = 0;
  return m;
}

Measurement measure(const Tensor& a, const Tensor& b, size_t axis, const Tolerance& tolerance) {
  if (a.dtype() == DType::F32 && b.dtype() == DType::F32) {
    return measure(a.as<float>(), b.as<float>(), a.shape(), axis, tolerance);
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
    return std::pair(channel.clashes, channel.sums.relativeError());
  };
  return std::ranges::max_element(m.channels, {}, badness) - m.channels.begin();
}

/// "4, 5, 6".
std::string listed(const std::vector<int64_t>& indices) {
  constexpr size_t kShown = 8;
  if (indices.size() <= kShown) return join(indices, ", ");
  return cat(join(std::span(indices).first(kShown), ", "), " and ", indices.size() - kShown,
             " more");
}

/// Empty if there is nothing to object to.
std::string objection(const Measurement& m, int64_t size) {
  if (m.clashes > 0)
    return cat(m.clashes, " of ", size, " elements are NaN or infinite on one side only");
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

std::string typeText(const Tensor& tensor) {
  return cat(nameOf(tensor.dtype()), toString(tensor.shape()));
}

TensorComparison incomparable(const Tensor& actual, std::string note) {
  return {.shape = actual.shape(),
          .ok = false,
          .maxAbs = INFINITY,
          .relativeError = INFINITY,
          .cosine = 0,
          .note = std::move(note)};
}

}  // namespace

TensorComparison compareTensors(const Tensor& actual, const Tensor& reference,
                                Tolerance tolerance) {
  const bool sameKind = actual.dtype() == reference.dtype() ||
                        (isNumeric(actual.dtype()) && isNumeric(reference.dtype()) &&
                         isFloat(actual.dtype()) == isFloat(reference.dtype()));
  if (actual.shape() != reference.shape() || !sameKind) {
    return incomparable(
        actual, cat("it is ", typeText(actual), ", and the reference is ", typeText(reference)));
  }
  if (actual.size() == 0) return {.shape = actual.shape(), .note = "it has no elements"};
  if (!isNumeric(actual.dtype())) {
    return actual == reference ? TensorComparison{.shape = actual.shape()}
                               : incomparable(actual, "its bits differ");
  }
  // Only quantised values round: indices, sizes and truth values are right or wrong.
  const bool isQuantised =
      tolerance.steps > 0 && isInteger(actual.dtype()) && bitWidth(actual.dtype()) <= 16;
  if (!isFloat(actual.dtype()) && !isQuantised) tolerance = {};
  if (isQuantised) tolerance.absolute = tolerance.steps;

  const Measurement m = measure(actual, reference, 1, tolerance);
  TensorComparison result{.shape = actual.shape(),
                          .maxAbs = m.clashes > 0 ? INFINITY : m.whole.maxAbs,
                          .relativeError = m.whole.relativeError(),
                          .cosine = m.whole.cosine(),
                          .note = objection(m, actual.size()),
                          .referenceRms = m.whole.rms()};
  if (actual.rank() >= 2) {
    result.worstChannel = worstChannel(m);
    result.badChannels = badChannels(m);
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
  result.ok = result.note.empty();
  if (result.ok && m.sharedNonFinite > 0) {
    result.note = cat(m.sharedNonFinite, " of ", actual.size(),
                      " elements are NaN or infinite on both sides");
  }
  return result;
}

}  // namespace irscope
