#pragma once

#include <optional>

#include "core/compiler/ir/attributes.h"
#include "core/compiler/ir/dim.h"

namespace irscope {

/// The elements that a Slice takes from one axis: `count` of them from `start` on.
struct SliceRange {
  Dim start;
  Dim count;
};

/// Applies Slice's rules for negative and out-of-range bounds. Empty if a `?` leaves the sign of a
/// bound open.
std::optional<SliceRange> resolveSlice(Dim extent, Dim start, Dim end, int64_t step);

/// A Transpose's `perm`, or the default. Throws an `Error` if it is no permutation.
std::vector<int64_t> permutationOf(const Attributes& attributes, size_t rank);

}  // namespace irscope
