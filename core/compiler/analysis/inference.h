#pragma once

#include <span>

#include "core/compiler/ir/rewriter.h"

namespace irscope {

/// An attribute of an op that a conversion has left: a clause.
inline constexpr std::string_view kWhyOpaque = "why_opaque";

/// Gives every value of a model its type, as one rewrite. It never fails: what cannot be told
/// becomes a `?` with its cause. The rewriter must not have been used yet.
void inferTypes(Rewriter& rewriter);

/// A model with its types inferred; itself if they already are, and for a dump.
ModulePtr withTypes(const ModulePtr& module);

/// The types of the results of one node without regions, for engines that learn sizes as they go.
/// An operand that was left out is null; see `Type::of`. What follows only from running the node
/// comes back dynamic. Throws an `Error` naming the node if the operands are wrong for it.
std::vector<Type> inferResults(const Node& node, std::span<const Type* const> operands);

}  // namespace irscope
