#pragma once

#include "core/compiler/partition/op_graph.h"

namespace irscope {

/// Indices into an `OpGraph`, ascending.
using OpSet = std::vector<size_t>;

/// How a toolchain makes partitions of the ops that it accepts.
enum class RegionKind : uint8_t {
  Connected,  ///< merging any two neighbours would make a cycle
  Rounds,  ///< all that can run before the CPU is needed again, whether or not they share an edge
  Runs,    ///< ops that follow each other in the model's order
};

/// Splits the accepted ops into regions, ordered by their first op. Were each region one node, the
/// graph would have no cycle.
std::vector<OpSet> findRegions(const OpGraph& graph, const std::vector<bool>& accepted,
                               RegionKind grouping = RegionKind::Connected);

}  // namespace irscope
