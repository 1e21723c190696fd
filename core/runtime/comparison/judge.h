#pragma once

#include "core/runtime/comparison/operands.h"
#include "core/runtime/judge/slice_diff.h"

namespace irscope {

/// Asks of each pair: given the same operands, is its result what its own arithmetic allows?
/// Several threads may ask at once, of different pairs.
class Judge {
 public:
  /// `unshared` names inputs that the reference has no value of its own for. All must outlive it.
  Judge(const PairedRuns& runs, const std::vector<SlicePair>& pieces,
        const std::set<std::string>& unshared);

  const Evaluator& a() const { return a_; }
  /// Null against saved tensors.
  const Evaluator* b() const { return b_ ? &*b_ : nullptr; }

  /// See `TensorComparison::layer`.
  NodeName layerOf(size_t pair) const;

  void beginTrial() { longSlices_ = 0; }
  /// Whether there is time to judge the pair: a long slice runs much of the model several times.
  bool admits(size_t pair, const Capture& capture);
  /// `captures` has the pair and its feeders.
  Judgement judge(size_t pair, const Captures& captures, bool judgesNodes) const;

  /// Of the pairs that have been judged.
  std::vector<ConstantDifference> constants() const;

 private:
  class Hearing;

  const SliceDiff& diffOf(size_t pair) const;

  const PairedRuns& runs_;
  const std::vector<SlicePair>& pieces_;
  const std::set<std::string>& unshared_;
  Evaluator a_;
  std::optional<Evaluator> b_;
  mutable std::vector<std::optional<SliceDiff>> diffs_;
  int longSlices_ = 0;
};

}  // namespace irscope
