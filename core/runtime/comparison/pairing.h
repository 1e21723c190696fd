#pragma once

#include "core/runtime/comparison/tensor_stream.h"

namespace irscope {

/// A tensor of run A, and the reference's that stands for the same.
struct Pair {
  struct End {
    /// What is captured. In a QDQ model, that is what the layer's quantiser hands on.
    std::string tensor;
    Form form;
    /// The layer that computes it; null for a saved tensor.
    const Node* node = nullptr;
  };

  /// What the user knows it as.
  std::string name;
  End a;
  End b;
  PairedBy by = PairedBy::Name;
  /// Of A.
  bool isOutput = false;
};

// Each tensor is in one pair at most, and the pairs are in A's order of execution.

/// `areOneModel` says that names tell all there is to know. `lookalikes` stay unpaired.
std::vector<Pair> pairTensors(const TensorStream& a, const TensorStream& b, bool areOneModel,
                              const std::set<std::string>& lookalikes);
std::vector<Pair> pairTensors(const TensorStream& a, const SavedTensors& saved);

}  // namespace irscope
