#pragma once

#include "core/compiler/partition/judge.h"
#include "core/compiler/partition/regions.h"

namespace irscope {

/// How much of the model each op of a graph is.
struct Workload {
  explicit Workload(const OpGraph& graph);

  /// With what the op's regions hold, for control flow.
  std::vector<int64_t> ops;
  std::vector<double> macs;
  /// Heavy ops whose MACs were estimated from symbolic sizes, or could not be.
  int64_t estimated = 0;
  int64_t uncounted = 0;

  /// Of the MACs; where none are known, of the ops.
  double shareOf(const std::vector<OpSet>& partitions) const;
  int64_t opsIn(const OpSet& set) const;
  double macsIn(const OpSet& set) const;

  /// What a symbolic size counts as.
  static constexpr int64_t kNominalSize = 256;
};

struct Offload {
  std::vector<OpSet> partitions;
  /// For the accepted ops of regions that the target's limits hand back to the CPU.
  std::vector<Objection> handedBack;
};

/// Makes regions of the accepted ops, and keeps those that the target would.
Offload planOffload(const OpGraph& graph, const std::vector<bool>& accepted, const Target& target,
                    const Workload& workload);

}  // namespace irscope
