#pragma once

#include <unordered_set>
#include <vector>

#include "core/compiler/ir/node.h"

/// What one op of a dump shows by itself, for `heirsOf`.
namespace irscope::succession {

using Places = std::unordered_set<uint64_t>;

/// Hashes of the places of the source that it stands for.
std::vector<uint64_t> placesOf(const Node& node);
/// Whether it stands for any of them. Inlining wraps a place in that of the call.
bool standsFor(const Node& node, const Places& places);
/// Whether their locations rule out that they are one op.
bool areFromElsewhere(const Node& a, const Node& b);

/// A hash of its first result's static sizes, and their product.
uint64_t shapeOf(const Node& node);
uint64_t elementsOf(const Node& node);

/// It is a layer in linalg, and does more than fill a tensor.
bool computes(const Node& op);
/// It is among the products of a lowered convolution or matrix op.
bool multiplies(const Node& op);
/// It only puts a value elsewhere, or in another form.
bool onlyMoves(const Node& op);

}  // namespace irscope::succession
