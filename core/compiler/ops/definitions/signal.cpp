#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/compiler/ops/definitions/definitions.h"

// Fourier transforms. A signal's last axis holds a real part, or a real and an imaginary one.

namespace irscope {
namespace {

using Complex = std::complex<double>;

class Fourier {
 public:
  Fourier(int64_t length, bool isInverse) : roots_(length), scratch_(length) {
    if (length < 1) fail("it cannot transform ", length, " points");
    const double turn = (isInverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    for (int64_t i = 0; i < length; ++i) roots_[i] = std::polar(1.0, turn * static_cast<double>(i));
  }

  void transform(const Complex* signal, Complex* spectrum) { transform(signal, 1, spectrum); }

 private:
  /// Of every `stride`th point. Cooley and Tukey's split, by the smallest factor of their number.
  void transform(const Complex* signal, int64_t stride, Complex* spectrum) {
    const int64_t count = std::ssize(roots_) / stride;
    if (count == 1) {
      *spectrum = *signal;
      return;
    }
    int64_t factor = 2;
    while (count % factor != 0) ++factor;
    const int64_t part = count / factor;
    for (int64_t i = 0; i < factor; ++i)
      transform(signal + i * stride, stride * factor, spectrum + i * part);
    for (int64_t k = 0; k < count; ++k) {
      scratch_[k] = 0;
      for (int64_t i = 0; i < factor; ++i)
        scratch_[k] += spectrum[i * part + k % part] * roots_[i * k % count * stride];
    }
    std::copy_n(scratch_.data(), count, spectrum);
  }

  std::vector<Complex> roots_;
  std::vector<Complex> scratch_;
};

std::vector<Complex> complexesOf(const Tensor& signal) {
  const int64_t parts = signal.shape().back();
  if (parts != 1 && parts != 2) fail("its signal's last axis is ", parts, ", not 1 or 2");
  const std::vector<double> reals = signal.toDoubles();
  std::vector<Complex> points(reals.size() / parts);
  for (size_t i = 0; i < points.size(); ++i)
    points[i] = {reals[i * parts], parts == 2 ? reals[i * 2 + 1] : 0};
  return points;
}

struct Dft {
  static size_t axisOf(int64_t axis, size_t rank) {
    if (normalizeAxis(axis, rank) + 1 == rank) fail("it cannot transform the last axis");
    return normalizeAxis(axis, rank);
  }

  static void infer(InferContext& c) {
    const bool isOneSided = c.attributes().integer("onesided") != 0;
    const bool givesReals = isOneSided && c.attributes().integer("inverse") != 0;
    Dims dims = c.dims(0);
    if (dims.size() < 2) fail("its operand has rank ", dims.size(), ", but needs at least 2");
    const Dim axis = c.has(2) ? c.value(2) : Dim(-2);
    if (axis.isStatic()) {
      Dim& extent = dims[axisOf(axis.value(), dims.size())];
      if (givesReals) extent = (extent - 1) * 2;
      if (c.has(1)) extent = c.sizeFrom(1, c.value(1), "the elements of its length");
      if (isOneSided && !givesReals) extent = floorDiv(extent, 2) + 1;
    } else if (isOneSided || c.has(1)) {
      for (Dim& dim : dims) dim = c.unknownFrom(2, "the elements of its axis");
    }
    dims.back() = givesReals ? 1 : 2;
    c.setDims(std::move(dims));
  }

  static void evaluate(EvalContext& c) {
    const bool isInverse = c.attributes().integer("inverse") != 0;
    const Shape shape = c.shape();
    const size_t axis = axisOf(c.has(2) ? c.operand(2).toInts()[0] : -2, shape.size());
    const int64_t given = c.operand(0).shape()[axis];
    const int64_t length = c.has(1) ? c.operand(1).toInts()[0] : isInverse ? shape[axis] : given;
    const int64_t inner = extentOf(shape, axis + 1, shape.size() - 1);
    const std::vector<Complex> input = complexesOf(c.operand(0));
    Fourier fourier(length, isInverse);
    std::vector<Complex> signal(length);
    std::vector<Complex> spectrum(length);
    std::vector<double> output(elementCount(shape));
    for (int64_t line = 0; line < extentOf(shape, 0, axis) * inner; ++line) {
      const auto at = [&](int64_t i, int64_t extent) {
        return (line / inner * extent + i) * inner + line % inner;
      };
      for (int64_t i = 0; i < length; ++i) {
        // The spectrum of a real signal mirrors its first half.
        if (shape.back() == 1 && i > length / 2)
          signal[i] = std::conj(signal[length - i]);
        else
          signal[i] = i < given ? input[at(i, given)] : 0;
      }
      fourier.transform(signal.data(), spectrum.data());
      for (int64_t i = 0; i < shape[axis]; ++i) {
        const Complex value = spectrum[i] / static_cast<double>(isInverse ? length : 1);
        output[at(i, shape[axis]) * shape.back()] = value.real();
        if (shape.back() == 2) output[at(i, shape[axis]) * 2 + 1] = value.imag();
      }
    }
    c.set(output);
  }
};

struct Stft {
  enum Operand : uint8_t { Signal, Step, Weights, Length };

  static void infer(InferContext& c) {
    // PyTorch leaves the last axis out of a real signal, and ONNX Runtime takes that.
    const Dims signal = c.dims(Signal, c.type(Signal).dims && c.dims(Signal).size() == 2 ? 2 : 3);
    Dim length = signal[1];
    if (c.has(Length)) length = c.value(Length);
    if (c.has(Weights))
      length = c.unify(c.dims(Weights, 1)[0], c.has(Length) ? length : Dim::unknown(),
                       "its window and frames");
    length = c.sizeFrom(Length, length, "the elements of its frame length");
    const Dim step = c.sizeFrom(Step, c.value(Step), "the elements of its frame step");
    const bool isOneSided = c.attributes().integer("onesided", 1) != 0;
    c.require(atLeast(signal[1], length), "a signal of at least one frame");
    c.setDims({signal[0], floorDiv(signal[1] - length, step) + 1,
               isOneSided ? floorDiv(length, 2) + 1 : length, 2});
  }

  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Shape& given = c.operand(Signal).shape();
    const int64_t step = c.operand(Step).toInts()[0];
    const int64_t length = c.has(Weights)  ? c.operand(Weights).size()
                           : c.has(Length) ? c.operand(Length).toInts()[0]
                                           : given[1];
    const auto weights = c.has(Weights) ? c.operand(Weights).toDoubles() : std::vector(length, 1.0);
    const auto input =
        complexesOf(c.operand(Signal).reshaped({given[0], given[1], extentOf(given, 2)}));
    Fourier fourier(length, false);
    std::vector<Complex> frame(length);
    std::vector<Complex> spectrum(length);
    std::vector<double> output;
    output.reserve(elementCount(shape));
    for (int64_t index = 0; index < shape[0] * shape[1]; ++index) {
      const int64_t start = index / shape[1] * given[1] + index % shape[1] * step;
      for (int64_t i = 0; i < length; ++i) frame[i] = input[start + i] * weights[i];
      fourier.transform(frame.data(), spectrum.data());
      for (int64_t i = 0; i < shape[2]; ++i)
        output.insert(output.end(), {spectrum[i].real(), spectrum[i].imag()});
    }
    c.set(output);
  }
};

OpList signalOps() {
  return {define<Dft>("DFT", 1).with(Trait::NeedsMore), define<Stft>("STFT", 2)};
}

const OpRegistration kSignalOps{signalOps};

}  // namespace
}  // namespace irscope
