#pragma once

#include "core/runtime/judge/estimate.h"

// How far an op's own arithmetic may take a result from the true value. Each bound is for one
// element, from the magnitudes that went into that element.

namespace irscope {

/// The unit roundoffs that an op works with.
struct Roundoff {
  /// Of its intermediate results. Kernels for f16 and bf16 compute in f32.
  double inner = 0;
  /// Of its result.
  double result = 0;
  double underflow = 0;

  static Roundoff of(DType dtype);
};

/// `result` is the true one for `operands`. Empty for an exact op, and where the op has no rule.
Tensor roundingOf(const Node& op, std::span<const Tensor> operands, const Tensor& result,
                  const Roundoff& roundoff);

/// What the errors of the operands can do to the results, which have their true values. The op must
/// have a definition.
void carryErrors(const Node& op, std::span<const Estimate> operands, std::span<Estimate> results);

/// `evaluate` for an op of `Arithmetic::Products`, with the magnitudes of its own coefficients.
Tensor sumOfProducts(const Node& op, const Tensor& left, const Tensor& right,
                     const Tensor& bias = {});

}  // namespace irscope
