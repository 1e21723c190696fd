#pragma once

#include <vector>

#include "core/compiler/codegen/kernel_plan.h"

namespace irscope {

/// A buffer's place in the arena.
struct Allocation {
  BufferId buffer = kNoBuffer;
  int64_t offset = 0;
  int64_t bytes = 0;
  /// The first and the last kernel that need it, or an alias of it.
  size_t first = 0;
  size_t last = 0;
};

struct MemoryPlan {
  /// One for each buffer whose storage is the arena.
  std::vector<Allocation> allocations;
  int64_t arenaBytes = 0;
};

/// Packs a segment's buffers into one arena, so that no two that are alive together overlap.
MemoryPlan planMemory(const KernelPlan& plan);

/// Throws an `Error` that names the op which asks for this much memory.
[[noreturn]] void failForSize(const KernelPlan& plan, const Allocation& allocation);

}  // namespace irscope
