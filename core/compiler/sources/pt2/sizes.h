#pragma once

#include <optional>
#include <string_view>

#include "core/compiler/ir/dim.h"

namespace irscope::pt2 {

/// From SymPy's `srepr`: "Add(Symbol('s0', integer=True), Integer(1))". Empty for what is no
/// arithmetic of ours.
std::optional<Dim> parseSize(std::string_view text);

}  // namespace irscope::pt2
