#pragma once

#include <optional>

#include "core/compiler/partition/intake.h"

namespace irscope {

/// An op that a model spells out in simple ones.
struct SpelledOut {
  /// With the id and the results of the last of them.
  Node op;
  /// The others.
  std::vector<NodeId> parts;
};

/// The LayerNormalization (from opset 17) or Gelu (from 20) that ONNX Runtime makes of a pattern
/// which ends in `last`.
std::optional<SpelledOut> fusedByOrt(const Module& module, const UseIndex& uses, const Node& last);

}  // namespace irscope
