#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/partition/tool_report.h"

namespace irscope::reports {

/// A report as a dump with one op for each layer, and the edges that it knows of.
struct ReportGraph {
  ModulePtr module;
  /// In the report's order.
  std::vector<NodeId> layers;
};

/// Its ids start at `firstId`, so that they mean nothing in a stage before it.
ReportGraph graphOf(const ToolReport& report, size_t firstId = 0);

}  // namespace irscope::reports
