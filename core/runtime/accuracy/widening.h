#pragma once

#include "core/runtime/accuracy/parts.h"

namespace irscope {

/// What of an f16 model is to be in f32 again.
struct Widening {
  /// By layer.
  std::map<NodeId, const QuantisedPart*> weights;
  /// Ops whose results reach their users unrounded.
  std::set<NodeId> results;
};

/// An op that reads or gives such a tensor computes in f32, and rounds its own result as before.
void widen(Rewriter& ir, const Widening& widening);

}  // namespace irscope
