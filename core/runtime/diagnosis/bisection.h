#pragma once

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/diagnosis/direct_runs.h"

namespace irscope {

/// The passes or rules of another's compiler that have to be switched off.
struct Avoidance {
  std::vector<std::string> skipped;
  OutsideCompiler::Setting setting;
  /// Of a direct run with that setting.
  DirectOutcome outcome;
};

/// Where in the pipeline a mismatch came in.
struct Bisection {
  /// The first stage that mismatches, of the timeline that was searched. 0 if no pass is to blame.
  TimelinePtr timeline;
  size_t stage = 0;
  /// The first of its rewrites after which it does, as an index into the stage's history. Empty
  /// for stage 0, and where the pass cannot be run halfway.
  std::optional<size_t> rewrite;
  /// Of that rewrite. In another's compiler, the guilty one of the pass's rules, if it has any.
  std::string rule;
  /// "Pad 'padded'": what that rewrite matched.
  std::vector<std::string> matched;
  /// The first tensor that is wrong in that stage.
  TensorComparison tensor;
  /// For another's compiler: direct runs without the pass and with it, and how to do without it.
  DirectOutcome before;
  DirectOutcome after;
  std::optional<Avoidance> avoidance;
  /// The nodes of the model's own file behind `matched`.
  std::vector<NodeId> sources;
  /// How many places the pass rewrote, where `matched` is just the first of them; else 0.
  size_t places = 0;
  /// How many more of its rewrites are at fault.
  size_t otherFaults = 0;
  /// How many comparisons it took.
  int probes = 0;

  const std::string& pass() const { return timeline->headers()[stage].name; }
};

bool canBisect(const ComparisonRequest& request, const Comparison& comparison);

/// Searches the passes that led to the later of the two runs, and then the rewrites of the first
/// bad one. `comparison` is the request's, and `canBisect`.
Bisection bisect(const ComparisonRequest& request, const Comparison& comparison,
                 const Progress& progress = Progress::none());

}  // namespace irscope
