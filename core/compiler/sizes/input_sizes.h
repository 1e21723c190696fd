#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/compiler/sizes/constraints.h"

namespace irscope {

/// The symbols in a model's inputs, in order.
std::vector<std::string> inputSymbols(const Module& module);
/// Those of them that count samples, going by their names and places.
std::set<std::string> batchSymbols(const Module& module);

/// Any usual stride divides it.
inline constexpr int64_t kUsualImageSide = 256;

/// A likely size for an input's axis: 1 for a batch, `side` in an image, else from `length`.
int64_t guessSize(const Dims& dims, size_t axis, int64_t length, int64_t side = kUsualImageSide);
/// For every symbol of the inputs.
SymbolSizes guessSizes(const Module& module, int64_t length, int64_t side = kUsualImageSide);

/// Sizes near `wanted` that meet the constraints together with `given`, and the wishes too if they
/// can. A symbol for which none is found keeps its wanted size.
SymbolSizes nearestSizes(const ConstraintReport& report, SymbolSizes wanted,
                         const SymbolSizes& given = {});

/// Throws an `Error` if the file says that it is not for these sizes.
void checkStatedSizes(const Module& module, const SymbolSizes& sizes);

}  // namespace irscope
