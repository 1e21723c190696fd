#pragma once

#include <optional>
#include <unordered_map>

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/comparison/tolerance.h"

namespace irscope {

/// Whether a request compares two stages of another's compiler on that compiler's own engine.
bool canRunDirectly(const ComparisonRequest& request);

/// Has another's compiler optimise and run the user's own file, with no tensor exposed.
class DirectRuns {
 public:
  /// For a request that `canRunDirectly`, in the trial that its `comparison` reports. Throws an
  /// `Error` if the reference fails.
  DirectRuns(const ComparisonRequest& request, const Comparison& comparison,
             const Progress& progress);

  /// With the passes after `stage` switched off, and those in `skipped`.
  DirectOutcome at(size_t stage, const std::vector<std::string>& skipped = {}) const;
  /// The stage that stands for run A. If no later one changes anything, none is switched off.
  size_t lastStage() const { return lastStage_; }

  const NamedTensors& inputs() const { return inputs_; }
  const NamedTensors& expected() const { return expected_; }

 private:
  Tolerance toleranceOf(const std::string& output, const Tensor& tensor) const;

  const ComparisonRequest& request_;
  const Progress& progress_;
  size_t lastStage_;
  std::unordered_map<std::string, Precision> precisions_;
  /// For the outputs that the comparison found to differ only by their last op's own rounding.
  std::map<std::string, double> roundings_;
  NamedTensors inputs_;
  NamedTensors expected_;
};

}  // namespace irscope
