#pragma once

#include "core/runtime/comparison/paired_runs.h"
#include "core/runtime/judge/slice.h"

namespace irscope {

/// What each side computes a pair's tensor by, from the paired tensors before it.
struct SlicePair {
  Slice a;
  /// Empty against saved tensors.
  Slice b;
  /// The pairs among the inputs of each slice; the other inputs are the model's.
  std::unordered_map<Value, size_t> feedersOfA;
  std::unordered_map<Value, size_t> feedersOfB;
  /// Of both, in order.
  std::vector<size_t> feeders;
  /// The pairs that no later piece reads.
  std::vector<size_t> lastReads;
};

/// One for each pair.
std::vector<SlicePair> cutIntoPieces(const PairedRuns& runs);

}  // namespace irscope
