#pragma once

#include "core/compiler/passes/framework/pattern.h"

// The patterns of canonicalize, by what they tidy. Each is exact, up to the rounding of weights.

namespace irscope {

std::vector<Pattern> identityPatterns();
std::vector<Pattern> transposePatterns();
std::vector<Pattern> slicePatterns();
std::vector<Pattern> convolutionPatterns();

/// Also for passes whose rewrites make new constants.
Pattern foldConstantOp();
bool mergeViews(const Match& match);
bool inlineTakenBranch(const Match& match);

/// Whether `operand` is known to have the shape of the root's result.
bool keepsShape(const Match& match, Value operand);
/// Whether it is a small constant whose elements all equal `filler`.
bool isFilledWith(const Match& match, Value value, double filler);

}  // namespace irscope
