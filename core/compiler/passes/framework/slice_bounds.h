#pragma once

#include <map>

#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

struct SliceBounds {
  int64_t start = 0;
  int64_t end = INT64_MAX;
  int64_t step = 1;
};

/// By axis.
using SlicedAxes = std::map<int64_t, SliceBounds>;

/// Empty unless the bounds of `slice` are constant and its axes can be counted from the front.
std::optional<SlicedAxes> constantBounds(const Match& match, const Node& slice);

/// Adds a Slice, like `Match::op`.
Value addSlice(const Match& match, std::string_view suffix, Value source, const SlicedAxes& axes);

}  // namespace irscope
