#pragma once

#include "core/runtime/comparison/paired_runs.h"

namespace irscope {

/// Gives the verdicts on a comparison's pairs, in order of execution.
class Judge {
 public:
  explicit Judge(const PairedRuns& runs) : runs_(runs) {}

  TensorComparison compare(size_t pair, const Capture& capture);
  Tolerance toleranceOf(size_t pair, const Capture& capture) const;
  /// The coarsest arithmetic that went into either side.
  Precision precisionOf(size_t pair, const Capture& capture) const;

  /// Later trials are judged with the scales of the one so far in mind: on an input of zeros, many
  /// a tensor is nothing but rounding errors.
  void keepScales() { usualScales_ = scales_; }

 private:
  const PairedRuns& runs_;
  /// The RMS of each of A's tensors so far.
  std::unordered_map<std::string, double> scales_;
  std::unordered_map<std::string, double> usualScales_;
};

}  // namespace irscope
