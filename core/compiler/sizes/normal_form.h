#pragma once

#include "core/compiler/ir/size_condition.h"

namespace irscope {

/// The same condition for symbols in these ranges, with common factors cancelled and products
/// taken apart: "a*8 == b*8" becomes "a == b".
SizeCondition inNormalForm(const SizeCondition& condition, const SizeRanges& ranges);

}  // namespace irscope
