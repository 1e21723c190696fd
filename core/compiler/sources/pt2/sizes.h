#pragma once

#include <optional>
#include <string_view>

#include "core/compiler/ir/size_condition.h"

namespace irscope::pt2 {

/// From SymPy's `srepr`: "Add(Symbol('s0', integer=True), Integer(1))". Empty for what is no
/// arithmetic of ours.
std::optional<Dim> parseSize(std::string_view text);

/// Empty if there is no such input or axis.
using SizeOfInput = std::function<std::optional<Dim>(const std::string& input, size_t axis)>;

/// From a guard, which is Python: "L['mask'].size()[1] <= L['past'][0].size()[2] + 1". Empty for
/// what is no comparison of sizes.
std::optional<SizeCondition> parseGuard(std::string_view text, const SizeOfInput& sizeOf);

}  // namespace irscope::pt2
