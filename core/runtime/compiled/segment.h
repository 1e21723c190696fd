#pragma once

#include "core/compiler/codegen/memory_plan.h"
#include "core/runtime/compiled/arena_pool.h"
#include "core/runtime/compiled/primitives.h"
#include "core/runtime/reference/interpreter.h"

namespace irscope {

/// A plan made ready to run: its kernels' code and its arena. It takes its inputs from the
/// interpreter, and leaves its outputs there.
class Segment {
 public:
  /// What the segments of one engine have in common.
  struct Shared {
    Primitives primitives;
    ArenaPool arenas;
    std::optional<bool> streamsWeights;
  };

  /// Plans from the interpreter's next step on, for the tensors that it now holds.
  Segment(Interpreter& interpreter, Shared& shared, const Progress& progress);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  /// Whether the plan holds for the tensors that the interpreter now has.
  bool fits() const;

  void enter();
  /// Runs the next kernel; false if there was none left.
  bool advance(const Progress& progress);
  void leave();

 private:
  Runnable prepare(const Kernel& kernel) const;
  bool isFinal() const;
  /// False if they are not ours to release.
  bool releaseWeights(PlannedBuffer& weights);
  void takeArena();
  /// The share of the model that is done when this kernel starts.
  double progressAt(size_t kernel) const;
  KernelRun describeRun(const Kernel& kernel, const Runnable& runnable, double milliseconds) const;
  void runReference(const Kernel& kernel, const Progress& progress);
  /// Shares the buffer's bytes, in whatever layout.
  Tensor view(BufferId id) const;
  Tensor rowMajorCopy(BufferId id) const;

  Interpreter& interpreter_;
  Shared& shared_;
  KernelPlan plan_;
  MemoryPlan memory_;
  std::vector<Runnable> runnables_;
  // Of the run that is under way.
  std::shared_ptr<Tensor> arena_;
  std::map<BufferId, Tensor> inputs_;
  std::vector<std::byte*> addresses_;
  size_t nextKernel_ = 0;
};

}  // namespace irscope
