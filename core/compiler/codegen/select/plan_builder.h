#pragma once

#include <map>
#include <unordered_map>

#include "core/compiler/codegen/kernel_plan.h"
#include "core/compiler/ir/module.h"

namespace irscope {

/// A plan under construction, and what is known of each value in it.
class PlanBuilder {
 public:
  explicit PlanBuilder(const Module& module) : module_(module) {}

  /// The value itself, or the one inside the group that gives it.
  Value resolve(Value value) const { return value ? module_.throughGroups(value) : value; }

  /// Whether a value has a type yet. It gets one by `declare` or `bind`.
  bool knows(Value value) const { return values_.contains(resolve(value)); }
  void declare(Value value, DType dtype, Shape shape);
  DType dtype(Value value) const { return about(value).dtype; }
  const Shape& shape(Value value) const { return about(value).shape; }
  /// Its data, if that is known while planning; else an empty tensor.
  Tensor constant(Value value) const;
  /// Whether it lies channels-last, and that makes a difference.
  bool isChannelsLast(Value value) const;

  /// `kNoBuffer` for an operand that was left out.
  BufferId bufferOf(Value value) const { return value ? about(value).buffer : kNoBuffer; }
  MemoryLayout layoutOf(Value value) const { return plan_.buffers[bufferOf(value)].layout; }
  void bind(Value value, BufferId id);
  /// Gives a declared value its place in the arena.
  BufferId allocate(Value value, MemoryLayout layout);
  BufferId addInput(const Tensor& example);
  BufferId addConstant(const Tensor& data);
  /// The same bytes under another shape or layout.
  BufferId alias(BufferId id, Shape shape, MemoryLayout layout);
  /// Adds a kernel to reorder the buffer, unless an earlier one did.
  BufferId inLayout(BufferId id, MemoryLayout layout);
  BufferId inLayout(Value value, MemoryLayout layout) { return inLayout(bufferOf(value), layout); }
  /// As `inLayout`, with the shape aligned to `rank` for broadcasting.
  BufferId broadcastable(Value value, size_t rank, MemoryLayout layout);

  void add(Kernel kernel) { plan_.kernels.push_back(std::move(kernel)); }
  KernelPlan& plan() { return plan_; }

 private:
  struct About {
    DType dtype = DType::Unknown;
    Shape shape;
    BufferId buffer = kNoBuffer;
  };

  const About& about(Value value) const { return values_.at(resolve(value)); }
  BufferId addBuffer(PlannedBuffer buffer);

  const Module& module_;
  KernelPlan plan_;
  std::unordered_map<Value, About> values_;
  /// Each buffer's copy in the other layout.
  std::map<BufferId, BufferId> reordered_;
};

}  // namespace irscope
