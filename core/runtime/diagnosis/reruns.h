#pragma once

#include "core/runtime/comparison/paired_runs.h"
#include "core/runtime/judge/slice.h"

namespace irscope {

/// Runs pieces of A on the reference's values, so that what they inherit plays no part.
class Reruns {
 public:
  explicit Reruns(const PairedRuns& runs);

  const Slicer& slicer() const { return slicer_; }
  /// What A computes for a pair, from the paired tensors that lie `depth` layers above it.
  Slice sliceFor(size_t pair, size_t depth) const;
  /// The pairs among a slice's inputs; the rest are inputs of the model.
  std::vector<size_t> pairsFeeding(const Slice& slice) const;

  /// Holds the reference's value of a pair, for `inputsOf`.
  void remember(size_t pair, const Capture& capture);

  /// In the forms that A takes them in. Throws an `Error` if one is not held.
  NamedTensors inputsOf(const Slice& slice) const;
  /// Runs a pair's slice on A's engine, and gives plain numbers. Throws an `Error` if it cannot.
  Tensor run(size_t pair, const Slice& slice) const;

 private:
  struct Held {
    Tensor reference;
    /// What A computed it in.
    DType dtype = DType::Unknown;
    Form form;
  };

  const PairedRuns& runs_;
  Slicer slicer_;
  std::unordered_map<Value, size_t> pairOf_;
  std::unordered_map<size_t, Held> held_;
};

}  // namespace irscope
