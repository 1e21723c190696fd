#pragma once

#include "core/runtime/inputs/inputs.h"

// The values that each trial gives an input.

namespace irscope {

struct Generated {
  Tensor tensor;
  /// It holds integers that the model may well refuse.
  bool isGuess = false;
};

/// `reach` is the size of the floats of `Trial::Wide`.
Generated generateInput(const Module& module, const Node& input, const Shape& shape,
                        const SymbolSizes& sizes, uint64_t seed, Trial trial, double reach);

/// A size of inputs at which the Clips of two models are likely to meet their bounds.
double reachOfClips(const Module& one, const Module& other);

/// Lower and upper. Each is empty unless it is a constant that values can reach.
std::pair<std::optional<double>, std::optional<double>> boundsOfClip(const Module& module,
                                                                     const Node& clip);

/// Whether its elements mark where the pieces of a sequence begin and end.
bool holdsOffsets(const Module& module, const Node& input);

}  // namespace irscope
