#pragma once

#include "core/runtime/comparison/comparer.h"

namespace irscope {

/// Compares inside Ifs, Loops and Scans. No engine shows the tensors of a body, so the control flow
/// is followed on the reference engine, and each run of a body is repeated as a model of its own,
/// on the side's own engine.
class BodyComparer {
 public:
  /// All must outlive it.
  BodyComparer(const PairedRuns& runs, const Judge& judge, TrialCoverage& coverage);
  ~BodyComparer();

  void beginTrial() { done_.clear(); }
  /// Appends a row for each pair in the bodies of the piece's control flow.
  void compare(const SlicePair& piece, const Captures& captures,
               std::vector<TensorComparison>& rows, const Errand* errand);
  std::vector<ConstantDifference> constants() const;

 private:
  struct Recording;
  struct BodyPair;

  Recording record(const Evaluator& model, const Slice& slice, const Estimates& given,
                   const Node& op) const;
  BodyPair& pairFor(const Recording& ours, const Recording& theirs, size_t iteration);
  void compareRuns(const Recording& ours, const Recording& theirs,
                   std::vector<TensorComparison>& rows, const Errand* errand);

  const PairedRuns& runs_;
  const Judge& judge_;
  TrialCoverage& coverage_;
  /// A's ops that this trial has been into.
  std::set<NodeId> done_;
  /// By A's block, and the types of what it reads.
  std::map<std::pair<const Block*, std::string>, std::unique_ptr<BodyPair>> pairs_;
};

}  // namespace irscope
