#pragma once

#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/syntax/scanning.h"

/// What the readers of PyTorch's dumps share.
namespace irscope::dumps::torch {

/// FX's "f32[s0, 3]" with any strides and device after it, or "Sym(s0)". Untyped for nothing.
Type parseFxType(std::string_view annotation);
/// The extents of a tuple such as "(s0, 3)".
Dims parseExtents(std::string_view tuple);

/// The statements of a line of Python, without its comment.
std::vector<std::string_view> statementsOf(std::string_view line);

/// Makes operands of the names in `text` that are bound, and tells whether there were any.
bool addOperands(DumpBuilder& builder, Node& node, std::string_view text);
/// Of a call: arguments that name values become operands, and the others attributes, by their
/// keyword or as "arg1", "arg2" by their position, which counts from `first`.
void addArguments(DumpBuilder& builder, Node& node, std::string_view arguments, size_t first = 0);

/// Null if `place` is no "file:line".
AuthorshipPtr authorshipAt(std::string_view place, std::string_view function,
                           std::string_view code);

}  // namespace irscope::dumps::torch
