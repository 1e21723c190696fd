#pragma once

#include "core/runtime/comparison/coverage.h"
#include "core/runtime/comparison/judge.h"

namespace irscope {

class BodyComparer;

/// What one trial showed. It has no verdict yet.
struct TrialOutcome {
  std::vector<TensorComparison> tensors;
  /// If a run failed, `tensors` ends there.
  std::optional<Failure> failure;
};

/// One tensor to get hold of, in place of comparing.
struct Errand {
  std::string name;
  std::span<const BodyRun> place;
  TensorPair* found = nullptr;
};

/// Measures and judges every pair of two runs, and those inside their Ifs, Loops and Scans.
class Comparer {
 public:
  /// All but `unshared`, for which see `Judge`, must outlive it.
  Comparer(const ComparisonRequest& request, TrialCoverage& coverage, const Progress& progress,
           std::set<std::string> unshared = {});
  ~Comparer();

  PairedRuns& runs() { return runs_; }
  const PairedRuns& runs() const { return runs_; }
  /// Those of bodies too.
  std::vector<ConstantDifference> constants() const;

  TrialOutcome run(ModelInputs inputs, std::optional<NamedTensors> ofB = {},
                   const Errand* errand = nullptr);

 private:
  TensorComparison measure(size_t pair, Capture& capture);
  void takeAll(TrialOutcome& outcome, const Errand* errand);

  PairedRuns runs_;
  TrialCoverage& coverage_;
  std::set<std::string> unshared_;
  std::vector<SlicePair> pieces_;
  Judge judge_;
  std::unique_ptr<BodyComparer> bodies_;
};

}  // namespace irscope
