#pragma once

#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

/// Of a Conv or a ConvTranspose.
int64_t filterCount(const Node& conv, const Tensor& weights);

/// Replaces the root by a Conv or ConvTranspose with each filter scaled and shifted; an empty list
/// stands for no change. It declines if the weights would overflow.
bool foldIntoFilters(const Match& match, const Node& conv, const std::vector<double>& factors,
                     const std::vector<double>& shifts);
/// Why `foldIntoFilters` cannot take over what follows `conv`; empty if it can.
std::string whyNotRescale(const Match& match, const Node& conv);

}  // namespace irscope
