#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// The nodes that `mixed-precision` has to leave in f32.
struct PrecisionFix {
  /// Those to add to `PipelineOptions::keptInF32`, in order of execution.
  std::vector<std::string> nodes;
  /// The op of each.
  std::vector<std::string> ops;
  /// What they were tried on: the options of the lowered model, or those that lower the f32 one.
  TimelinePtr timeline;
  /// Whether it was another tool that lowered the model, so that ours only stood in for it.
  bool isOfStandIn = false;
  /// Whether a run with them kept had no harmful NaN or infinity of its own.
  bool isFinite = false;
  /// Whether that run's outputs were within tolerance too.
  bool isVerified = false;
  /// The relative error of its worst output.
  double relativeError = 0;
  /// Fewer nodes that stop the overflow, but leave an output beyond tolerance. Mostly null.
  std::shared_ptr<const PrecisionFix> ofOverflow;
};

/// Empty unless the request's `comparison` shows an overflow or rounding in f16 or bf16, and there
/// is an f32 model to work from.
std::optional<PrecisionFix> findPrecisionFix(const ComparisonRequest& request,
                                             const Comparison& comparison,
                                             const Progress& progress = Progress::none());

}  // namespace irscope
