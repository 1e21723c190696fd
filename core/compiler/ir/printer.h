#pragma once

#include "core/compiler/ir/listing.h"
#include "core/compiler/ir/module.h"

namespace irscope {

/// Prints a module in irscope's own syntax, one node a line:
///
///     func @main(%images: f32[1,3,64,64]) {
///       %w = const f32[8,3,3,3]
///       %y = Conv(%images, %w) {strides=[2, 2]} : f32[1,8,31,31]  // stem/conv
///       return %y
///     }
Listing print(const Module& module);

/// The same for reading on a screen: constants stand where they are used, long names are shortened,
/// types are in a column, and a comment marks each new module.
Listing printBriefly(const Module& module);

/// An attribute of the statements of lowered loops: the line that is printed for them.
inline constexpr std::string_view kStatement = "loop_statement";

/// "%x", or with quotes where the name needs them.
std::string sigiled(char sigil, const std::string& name);

}  // namespace irscope
