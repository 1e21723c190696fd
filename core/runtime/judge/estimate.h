#pragma once

#include <span>

#include "core/runtime/datum.h"
#include "core/runtime/judge/findings.h"

namespace irscope {

/// A tensor as an op's definition gives it, with how far a correct implementation may be off.
struct Estimate {
  /// Computed values are f64. So are quantised integers, which need not be whole.
  Tensor value;
  /// For each element, in f64; not finite where anything goes. Empty if the value is exact.
  Tensor error;
  /// What the model holds it as.
  DType dtype = DType::Unknown;
  /// It follows from constants alone.
  bool isStored = false;
  /// Its elements' errors come from separate roundings, so that they mostly cancel in a sum.
  bool hasScatteredErrors = false;
  /// In place of `value`.
  std::optional<Sequence> sequence;

  static Estimate exactly(const Tensor& tensor) { return {tensor, {}, tensor.dtype()}; }

  /// Whether it holds numbers that round, and not indices, sizes or truth values.
  bool isReal() const { return isFloat(value.dtype()); }

  void addError(const Tensor& more);
};

/// Half the distance from 1 to the next float of the type; 0 for an integer.
double unitRoundoff(DType dtype);
/// What a result near zero may be off by, as it underflows.
double underflowOf(DType dtype);
/// f16, bf16, or a float of fewer bits.
bool isNarrow(DType dtype);

/// An f64 tensor of `function(x)` for each element.
template <typename Function>
Tensor mapped(const Tensor& tensor, const Function& function) {
  Tensor result(DType::F64, tensor.shape());
  const Tensor wide = tensor.dtype() == DType::F32 ? tensor : tensor.castTo(DType::F64);
  const auto fill = [&](const auto* from) {
    double* to = result.mutableAs<double>().data();
    for (int64_t i = 0, size = wide.size(); i < size; ++i) to[i] = function(double{from[i]});
  };
  wide.dtype() == DType::F32 ? fill(wide.as<float>().data()) : fill(wide.as<double>().data());
  return result;
}

/// An f64 tensor of `function(x, y)`, for two tensors of one size.
template <typename Function>
Tensor zipped(const Tensor& left, const Tensor& right, const Function& function) {
  if (left.size() != right.size()) fail("the sizes of two estimates differ");
  Tensor result(DType::F64, left.shape());
  const Tensor wideLeft = left.castTo(DType::F64);
  const Tensor wideRight = right.castTo(DType::F64);
  const double* x = wideLeft.as<double>().data();
  const double* y = wideRight.as<double>().data();
  double* to = result.mutableAs<double>().data();
  for (int64_t i = 0, size = left.size(); i < size; ++i) to[i] = function(x[i], y[i]);
  return result;
}

/// In f32, unless the tensor is f64.
Tensor magnitudesOf(const Tensor& tensor);
/// Between elements. It is 0 between equal infinities or two NaNs, and infinite from one of those.
Tensor distances(const Tensor& left, const Tensor& right);
/// What nine in ten of the finite elements' magnitudes stay below.
double usualMagnitude(const Tensor& tensor);
double largestMagnitude(const Tensor& tensor);

/// Moves each element by a share of its `reach` from -1 to 1, drawn from the seed.
Tensor disturbed(const Tensor& tensor, const Tensor& reach, uint64_t seed);
/// A bound for each element, from how far disturbed computations came out from the plain one.
Tensor boundFromSamples(const Tensor& plain, std::span<const Tensor> samples);

Excess excessOf(const Tensor& observed, const Estimate& estimate);

}  // namespace irscope
