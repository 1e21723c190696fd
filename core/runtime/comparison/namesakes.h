#pragma once

#include <unordered_set>

#include "core/runtime/comparison/layers.h"

namespace irscope {

/// The names that two models both have, but that need not stand for the same tensor: those that
/// each export has numbered for itself, and those that a layer kept when more was folded into it.
std::unordered_set<std::string> mereNamesakes(const Layers& a, const Layers& b);

/// The result of the normalisation, bias or scale that is all that a convolution's or a matrix
/// product's result is for; else no value. A converter may fold that op into the layer.
Value foldableAfter(const Layers& layers, Value value);

}  // namespace irscope
