#pragma once

#include <vector>

#include "core/compiler/ir/module.h"

namespace irscope {

struct Buffer {
  /// The node that allocates it; without explicit allocation, the op whose result it holds.
  NodeId node = NodeId::None;
  int64_t bytes = 0;
  /// Indices into `MemoryReport::steps`: the first and the last step that touch it.
  size_t firstStep = 0;
  size_t lastStep = 0;
  /// Where it would lie in one arena that reuses the space of dead buffers.
  int64_t offset = 0;
};

/// The buffers of one function over time, with its ops taken in the order of the text.
struct MemoryReport {
  NodeId function = NodeId::None;
  /// Whether the IR allocates its buffers itself. If not, each op's result counts as one.
  bool explicitAllocation = false;
  std::vector<NodeId> steps;
  /// The bytes that are live at each step.
  std::vector<int64_t> liveBytes;
  /// By first step.
  std::vector<Buffer> buffers;
  /// Buffers whose size is not static. They are left out of everything else.
  std::vector<NodeId> unsized;

  /// With no reuse.
  int64_t totalBytes = 0;
  int64_t peakLiveBytes = 0;
  size_t peakStep = 0;
  /// The size of the arena: at least `peakLiveBytes`.
  int64_t plannedBytes = 0;
};

/// Of the entry function or, if that allocates nothing, of the function that allocates most often.
/// A model must have its types. From plan-memory on, it is the plan that the compiled engine uses.
MemoryReport analyzeMemory(const Module& module);

}  // namespace irscope
