#pragma once

#include <vector>

#include "core/compiler/analysis/inquiry.h"

namespace irscope {

/// Fewer and plainer constraints, which together hold at just the same sizes. One that earlier ones
/// imply is left out. If they never all hold, there is one, and it is false.
std::vector<Constraint> simplified(std::vector<Constraint> constraints);

/// All of these as one condition, as short as it can be made. They have one symbol, the same.
SizeCondition summaryOf(const std::vector<SizeCondition>& conditions);

}  // namespace irscope
