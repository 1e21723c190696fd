#pragma once

#include <functional>

#include "core/compiler/partition/offload.h"

namespace irscope {

/// The partitions that there would be if these ops were accepted, with or without the target's
/// limits on them.
using Regroup =
    std::function<std::vector<OpSet>(const std::vector<bool>& accepted, bool hasLimits)>;

/// Measures a placement, and ranks what keeps the other ops on the CPU.
Partitioning summarise(const OpGraph& graph, const Workload& workload,
                       const std::vector<OpSet>& partitions, Objections objections,
                       const Regroup& regroup);

}  // namespace irscope
