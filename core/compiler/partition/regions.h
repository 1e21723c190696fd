#pragma once

#include "core/compiler/partition/op_graph.h"

namespace irscope {

/// Indices into an `OpGraph`, ascending.
using OpSet = std::vector<size_t>;

/// Splits the accepted ops into connected regions, ordered by their first op. Were each region one
/// node, the graph would have no cycle; merging any two neighbours would make one.
std::vector<OpSet> findRegions(const OpGraph& graph, const std::vector<bool>& accepted);

}  // namespace irscope
