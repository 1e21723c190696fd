#pragma once

#include "core/runtime/comparison/pairing.h"

namespace irscope {

/// Both tensors of a pair, as plain numbers in one layout.
struct Capture {
  /// Either is empty if its run has no tensor of numbers for it.
  TensorPair tensors;
  /// As each side held it.
  DType dtype = DType::Unknown;
  DType referenceDtype = DType::Unknown;
  /// See `DumpReading`.
  std::string how;
  std::string fault;
  double step = 0;
};

/// Both runs of a comparison, on the same inputs.
class PairedRuns {
 public:
  /// Both arguments must outlive it.
  PairedRuns(const ComparisonRequest& request, const Progress& progress);

  const ComparisonRequest& request() const { return request_; }
  const Progress& progress() const { return progress_; }
  const TensorStream& a() const { return a_; }
  /// Null against saved tensors.
  const TensorStream* b() const { return b_ ? &*b_ : nullptr; }
  const std::vector<Pair>& pairs() const { return pairs_; }
  /// Empty if no pair has that name.
  std::optional<size_t> findPair(const std::string& name) const;
  /// Those of the latest start.
  const ModelInputs& inputs() const { return inputs_; }

  /// Begins both runs again, watching the pairs of those indices.
  void start(Trial trial, const std::vector<size_t>& wanted);
  /// Each wanted pair once, in order.
  Capture take(size_t pair);

  /// Runs the one side that has a tensor, A for choice. Throws an `Error` if neither has it.
  TensorPair captureUnpaired(Trial trial, const std::string& name);

 private:
  NamedTensors inputsOfB() const;
  Capture takeSaved(const Pair& pair, const Tensor& ours);

  const ComparisonRequest& request_;
  const Progress& progress_;
  TensorStream a_;
  std::optional<TensorStream> b_;
  std::vector<Pair> pairs_;
  ModelInputs inputs_;
};

}  // namespace irscope
