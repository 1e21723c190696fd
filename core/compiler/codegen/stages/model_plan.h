#pragma once

#include "core/compiler/codegen/memory_plan.h"
#include "core/compiler/ir/schedule.h"
#include "core/support/progress.h"

namespace irscope {

/// A segment, and the steps after it that only a run can plan.
struct PlannedSegment {
  KernelPlan plan;
  MemoryPlan memory;
  /// They are the steps from `plan.endStep` up to this one.
  size_t endOfUnplanned = 0;
};

/// What the compiled engine will do with a model, as far as that is known without running it.
struct ModelPlan {
  /// With its types.
  ModulePtr graph;
  Schedule schedule;
  std::vector<PlannedSegment> segments;
};

/// Selects kernels; `memory` is left empty.
ModelPlan planAhead(const ModulePtr& graph, const Progress& progress);

/// A sentence on the inputs whose sizes are open; empty if there are none.
std::string missingPins(const Module& graph);

}  // namespace irscope
