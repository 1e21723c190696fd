#pragma once

#include "core/compiler/ir/rewriter.h"

namespace irscope::pt2 {

/// Ops that `spellOutMutations` adds. The first gives each element's position in its operand. The
/// second gives its first operand with its third at the positions in its second.
inline constexpr std::string_view kPositionsOp = "irscope.positions";
inline constexpr std::string_view kWriteBackOp = "irscope.write_back";

/// An op that works in place changes every view of its operand, though the graph has no edge for
/// that. This makes later ops read what it has left.
void spellOutMutations(Rewriter& ir);

}  // namespace irscope::pt2
