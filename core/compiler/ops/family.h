#pragma once

#include "core/compiler/ir/node.h"

namespace irscope {

/// What an op is for, broadly; the graph is coloured by it.
enum class Family : uint8_t {
  Convolution,
  Matrix,
  Activation,
  Normalization,
  Pooling,
  Elementwise,
  Reduction,
  Movement,
  Shape,
  Quantization,
  Control,
  Memory,
  Other,
};

std::string_view nameOf(Family family);
/// By the node's kind, so it serves dumps and opaque ops too.
Family familyOf(const Node& node);

/// If, Loop and Scan: the ops in their regions are layers of the model, not parts of one op.
bool isControlFlow(std::string_view kind);

bool isRandom(const Node& node);

}  // namespace irscope
