#pragma once

#include "core/runtime/comparison/comparison.h"

namespace irscope {

/// Where in the pipeline a mismatch came in.
struct Bisection {
  /// The first stage that mismatches, of the timeline that was searched. 0 if no pass is to blame.
  TimelinePtr timeline;
  size_t stage = 0;
  /// The first of its rewrites after which it does, as an index into the stage's history. Empty
  /// for stage 0, and where the pass cannot be run halfway.
  std::optional<size_t> rewrite;
  std::string rule;
  /// "Pad 'padded'": what that rewrite matched.
  std::vector<std::string> matched;
  /// The first tensor that is wrong in that stage.
  TensorComparison tensor;
  /// How many comparisons it took.
  int probes = 0;

  const std::string& pass() const { return timeline->headers()[stage].name; }
};

/// Searches the passes that led to the later of the two runs, and then the rewrites of the first
/// bad one. `comparison` is the request's, and has a first divergence.
Bisection bisect(const ComparisonRequest& request, const Comparison& comparison,
                 const Progress& progress = Progress::none());

}  // namespace irscope
