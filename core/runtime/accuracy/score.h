#pragma once

#include "core/runtime/engine.h"

namespace irscope {

/// How far outputs are from the reference's, summed over samples.
struct Score {
  struct Output {
    std::string name;
    double squaredError = 0;
    double squaredReference = 0;

    /// Infinite if a value is not finite where the reference's is.
    double relativeError() const;
  };

  std::vector<Output> outputs;
  /// Of the rows of the first float output, along its last axis.
  int64_t rows = 0;
  int64_t agreeingRows = 0;
  double divergence = 0;

  /// Each of `reference` is compared with its namesake, or else with the output in its place.
  /// Throws an `Error` if the two do not correspond.
  void add(const std::vector<NamedTensor>& got, const std::vector<NamedTensor>& reference,
           bool withRows = true);
  void add(const Score& other);

  /// L2, over all outputs and samples.
  double relativeError() const;
  /// Empty where the output has no rows of scores.
  std::optional<double> top1Agreement() const;
  /// From the reference's distribution, in nats a row.
  std::optional<double> kl() const;
};

}  // namespace irscope
