#pragma once

#include "core/compiler/partition/partitioning.h"
#include "core/compiler/partition/tool_report.h"

namespace irscope {

/// What a report says of a model with its types, by the model's own nodes.
Partitioning observePartitions(const Module& module, const ToolReport& report);

/// How far a prediction is borne out, over the ops that both place.
struct Agreement {
  struct Disagreement {
    NodeId node = NodeId::None;
    bool isOffloaded = false;  ///< as observed
    /// That of the side which keeps it on the CPU.
    std::string reason;
  };

  int64_t compared = 0;
  /// How many of those were observed on the CPU.
  int64_t comparedOnCpu = 0;
  std::vector<Disagreement> disagreements;

  /// Empty if they have no op in common.
  std::optional<double> share() const;
};

/// Both are of one module.
Agreement agreementOf(const Partitioning& observed, const Partitioning& predicted);

}  // namespace irscope
