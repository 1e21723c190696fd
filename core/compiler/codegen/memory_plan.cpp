#include "core/compiler/codegen/memory_plan.h"

#include <algorithm>
#include <map>

#include "core/support/arena_packing.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr int64_t kAlignment = 64;
/// Beyond any machine's memory, and far enough from overflow.
constexpr int64_t kMaxElements = int64_t{1} << 40;

std::vector<Allocation> lifetimes(const KernelPlan& plan) {
  std::map<BufferId, Allocation> byBuffer;
  const auto need = [&](BufferId id, size_t time) {
    if (id == kNoBuffer) return;
    id = plan.baseOf(id);
    const PlannedBuffer& buffer = plan.buffers[id];
    if (buffer.storage != Storage::Arena) return;
    if (elementCount(buffer.shape) > kMaxElements) {
      failForSize(plan, {.buffer = id, .first = time});
    }
    const int64_t bytes = (buffer.byteSize() + kAlignment - 1) / kAlignment * kAlignment;
    byBuffer.try_emplace(id, Allocation{id, 0, bytes, time}).first->second.last = time;
  };
  for (size_t time = 0; time < plan.kernels.size(); ++time) {
    for (const BufferId id : plan.kernels[time].inputs) need(id, time);
    for (const BufferId id : plan.kernels[time].outputs) need(id, time);
    for (const Binding& result : plan.kernels[time].completes) need(result.buffer, time);
  }
  for (const Binding& output : plan.outputs) need(output.buffer, plan.kernels.size());

  std::vector<Allocation> allocations;
  allocations.reserve(byBuffer.size());
  for (const auto& [id, allocation] : byBuffer) allocations.push_back(allocation);
  return allocations;
}

}  // namespace

void failForSize(const KernelPlan& plan, const Allocation& allocation) {
  const PlannedBuffer& buffer = plan.buffers[allocation.buffer];
  // A change of layout is made for the op after it, or else for an output.
  const auto kernel = std::find_if(plan.kernels.begin() + allocation.first, plan.kernels.end(),
                                   [](const Kernel& k) { return k.op != nullptr; });
  const double bytes = static_cast<double>(elementCount(buffer.shape)) * bitWidth(buffer.dtype) / 8;
  fail(kernel != plan.kernels.end() ? describe(*kernel->op) : "an output", ": ",
       nameOf(buffer.dtype), toString(buffer.shape), " takes ", fixed(bytes / 0x1p30, 1),
       " GiB, which does not fit in memory");
}

MemoryPlan planMemory(const KernelPlan& plan) {
  MemoryPlan memory{.allocations = lifetimes(plan)};
  memory.arenaBytes = packLargestFirst(memory.allocations, &Allocation::first, &Allocation::last);
  std::ranges::stable_sort(memory.allocations, {}, &Allocation::offset);
  return memory;
}

}  // namespace irscope
