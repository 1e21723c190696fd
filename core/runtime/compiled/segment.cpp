#include "core/runtime/compiled/segment.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <thread>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/codegen/llvm/jit.h"
#include "core/compiler/codegen/select/select_kernels.h"
#include "core/compiler/ir/weights.h"
#include "core/platform/memory.h"
#include "core/runtime/compiled/decoder_kernels.h"
#include "core/runtime/compiled/loops.h"
#include "core/runtime/compiled/vector_kernels.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

/// A packed copy makes a product about a fifth faster, but doubles what it holds.
bool isTooLargeToPack(const Interpreter& interpreter) {
  constexpr int64_t kMostPackedBytes = int64_t{1} << 30;
  int64_t bytes = weightBytesOf(interpreter.module());
  if (const Weights* taken = interpreter.ownWeights())
    for (const auto& [node, weights] : *taken) bytes += static_cast<int64_t>(weights.byteSize());
  return bytes > kMostPackedBytes;
}

KernelPlan planFrom(const Interpreter& interpreter, Segment::Shared& shared) {
  KernelPlan plan = selectKernels(interpreter.module(), interpreter.schedule(),
                                  interpreter.nextStep(), [&](Value value) {
                                    const Datum datum = interpreter.valueOf(value);
                                    return SegmentInput{datum.tensor, datum.isConstant};
                                  });
  if (!shared.streamsWeights) shared.streamsWeights = isTooLargeToPack(interpreter);
  plan.streamsWeights = *shared.streamsWeights;
  return plan;
}

bool isShapedLike(const Tensor& tensor, const PlannedBuffer& buffer) {
  return tensor.dtype() == buffer.dtype && tensor.shape() == buffer.shape;
}

/// Kernels never write to their inputs.
std::byte* addressOf(const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes()); }

bool isCompiledByLlvm(const Kernel& kernel) {
  return std::holds_alternative<LoopNest>(kernel.spec) ||
         std::holds_alternative<kernel::Copy>(kernel.spec);
}

/// From the last to the first, to meet the caller on its way there.
void compileAhead(const std::stop_token& stop, const KernelPlan& plan) try {
  for (auto kernel = plan.kernels.rbegin(); kernel != plan.kernels.rend(); ++kernel) {
    for (const BoundNest& bound : loopNestsOf(plan, *kernel)) {
      if (stop.stop_requested()) return;
      compileLoop(bound.nest.body);
    }
  }
} catch (const std::exception&) {
  return;  // The caller meets the same failure, and reports it.
}

}  // namespace

Segment::Segment(Interpreter& interpreter, Shared& shared, const Progress& progress)
    : interpreter_(interpreter),
      shared_(shared),
      plan_(planFrom(interpreter, shared)),
      memory_(planMemory(plan_)),
      runnables_(plan_.kernels.size()) {
  takeArena();  // If there is no room, that is better known before compiling.
  constexpr size_t kKernelsWorthAThread = 16;
  if (isFinal()) releaseFreedMemory();
  std::jthread helper;
  if (plan_.kernels.size() >= kKernelsWorthAThread)
    helper = std::jthread(compileAhead, std::cref(plan_));
  const std::vector<size_t> reads = plan_.readCounts();
  std::set<Value> released;
  for (const bool loops : {false, true}) {
    for (size_t i = 0; i < plan_.kernels.size(); ++i) {
      if (isCompiledByLlvm(plan_.kernels[i]) != loops) continue;
      progress.report(progressAt(0), "compiling");
      runnables_[i] = prepare(plan_.kernels[i]);
      if (!isFinal() || !runnables_[i].hasPackedWeights) continue;
      const BufferId weights = plan_.kernels[i].inputs[1];
      if (reads[weights] == 1 && releaseWeights(plan_.buffers[weights]))
        released.insert(plan_.buffers[weights].value);
    }
  }
  std::erase_if(plan_.inputs, [&](const Binding& input) { return released.contains(input.value); });
  for (const PlannedBuffer& buffer : plan_.buffers)
    addresses_.push_back(addressOf(buffer.constant));
  helper = {};
  if (isFinal()) releaseFreedMemory();
}

/// Whether it is the whole model, for an engine that is only run: nothing more will be compiled.
bool Segment::isFinal() const {
  return interpreter_.ownWeights() != nullptr &&
         plan_.endStep - plan_.firstStep == interpreter_.schedule().steps.size();
}

Runnable Segment::prepare(const Kernel& kernel) const {
  if (isCompiledByLlvm(kernel)) {
    return prepareLoops(std::holds_alternative<LoopNest>(kernel.spec) ? "loop" : "copy",
                        loopNestsOf(plan_, kernel));
  }
  if (const auto* gather = std::get_if<kernel::Gather>(&kernel.spec)) {
    return prepareGather(plan_, kernel, *gather);
  }
  if (const auto* product = std::get_if<kernel::PackedProduct>(&kernel.spec))
    return preparePackedProduct(kernel, *product);
  if (std::holds_alternative<kernel::DynamicQuantisation>(kernel.spec))
    return prepareDynamicQuantisation(plan_, kernel);
  if (const auto* norm = std::get_if<kernel::SkipNormalization>(&kernel.spec))
    return prepareDecoderKernel(plan_, kernel, *norm);
  if (const auto* rotary = std::get_if<kernel::Rotary>(&kernel.spec))
    return prepareDecoderKernel(plan_, kernel, *rotary);
  if (const auto* attention = std::get_if<kernel::Attention>(&kernel.spec))
    return prepareDecoderKernel(plan_, kernel, *attention);
  const bool needsCode = !std::holds_alternative<kernel::Nothing>(kernel.spec) &&
                         !std::holds_alternative<kernel::Reference>(kernel.spec);
  return needsCode ? shared_.primitives.prepare(plan_, kernel) : Runnable{};
}

bool Segment::releaseWeights(PlannedBuffer& weights) {
  if (interpreter_.ownWeights()->erase(weights.value.node) == 0) return false;
  Primitives::forget(weights.constant);
  weights.constant = {};
  return true;
}

void Segment::takeArena() try {
  if (!arena_) arena_ = shared_.arenas.take(memory_.arenaBytes);
} catch (const Error&) {
  failForSize(plan_, std::ranges::max(memory_.allocations, {}, &Allocation::bytes));
}

double Segment::progressAt(size_t kernel) const {
  const double steps =
      static_cast<double>(plan_.endStep - plan_.firstStep) * kernel / runnables_.size();
  return (plan_.firstStep + steps) / interpreter_.schedule().steps.size();
}

bool Segment::fits() const {
  return std::ranges::all_of(plan_.inputs, [&](const Binding& input) {
    const Tensor tensor = interpreter_.valueOf(input.value).tensor;
    const PlannedBuffer& buffer = plan_.buffers[input.buffer];
    return isShapedLike(tensor, buffer) &&
           (!buffer.constant || tensor.bytes() == buffer.constant.bytes() ||
            tensor == buffer.constant);
  });
}

void Segment::enter() {
  takeArena();
  for (const Allocation& allocation : memory_.allocations) {
    addresses_[allocation.buffer] = arena_->mutableBytes() + allocation.offset;
  }
  for (const Binding& input : plan_.inputs) {
    if (plan_.buffers[input.buffer].storage != Storage::Input) continue;
    const Tensor& tensor = inputs_[input.buffer] = interpreter_.valueOf(input.value).tensor;
    addresses_[input.buffer] = addressOf(tensor);
  }
  for (BufferId id = 0; id < addresses_.size(); ++id) addresses_[id] = addresses_[plan_.baseOf(id)];
  nextKernel_ = 0;
}

bool Segment::advance(const Progress& progress) {
  if (nextKernel_ == plan_.kernels.size()) return false;
  const Kernel& kernel = plan_.kernels[nextKernel_];
  const Runnable& runnable = runnables_[nextKernel_];
  progress.report(progressAt(nextKernel_),
                  kernel.op != nullptr ? std::string_view(kernel.op->name) : "reorder");
  ++nextKernel_;

  const Observer& observer = interpreter_.observer();
  const Stopwatch stopwatch;
  const bool isReference = std::holds_alternative<kernel::Reference>(kernel.spec);
  if (isReference) runReference(kernel, progress);
  if (runnable.run) runnable.run(addresses_);
  if (observer.onKernel && (isReference || runnable.run)) {
    observer.onKernel(describeRun(kernel, runnable, stopwatch.milliseconds()));
  }
  for (const auto& [value, buffer] : kernel.completes) {
    if (!interpreter_.isWatched(value)) continue;
    observer.onTensor(interpreter_.module().name(value), rowMajorCopy(buffer));
  }
  return true;
}

KernelRun Segment::describeRun(const Kernel& kernel, const Runnable& runnable,
                               double milliseconds) const {
  KernelRun run{.op = kernel.op,
                .implementation = runnable.implementation,
                .milliseconds = milliseconds,
                .fused = kernel.ops,
                .macs = plan_.macsOf(kernel),
                .bytes = plan_.bytesOf(kernel)};
  if (kernel.op == nullptr) {
    run.tensor = interpreter_.module().name(plan_.buffers[kernel.outputs[0]].value);
  } else if (!runnable.run) {
    run.implementation = interpreter_.implementationOf(*kernel.op);
    run.macs = macsOf(interpreter_.module(), *kernel.op).value_or(0);
  }
  return run;
}

void Segment::leave() {
  for (const auto& [value, buffer] : plan_.outputs) {
    const bool isConstant = plan_.buffers[buffer].storage == Storage::Constant;
    interpreter_.define(value, {.tensor = view(buffer), .isConstant = isConstant});
  }
  interpreter_.skipTo(plan_.endStep);
  inputs_.clear();

  arena_.reset();  // The outputs keep it for as long as they are needed.
}

void Segment::runReference(const Kernel& kernel, const Progress& progress) {
  std::vector<Datum> inputs;
  inputs.reserve(kernel.inputs.size());
  for (const BufferId id : kernel.inputs)
    inputs.push_back(id == kNoBuffer ? Datum{} : Datum{view(id)});
  const std::vector<Datum> results = interpreter_.apply(*kernel.op, inputs, progress);
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    const BufferId id = kernel.outputs[i];
    if (id == kNoBuffer) continue;
    const Tensor& result = results[i].tensor;
    const PlannedBuffer& planned = plan_.buffers[id];
    if (!isShapedLike(result, planned)) {
      fail(describe(*kernel.op), " gave ", typeText(result), " where ", nameOf(planned.dtype),
           toString(planned.shape), " was inferred");
    }
    std::copy_n(result.bytes(), result.byteSize(), addresses_[id]);
  }
}

Tensor Segment::view(BufferId id) const {
  const PlannedBuffer& buffer = plan_.buffers[id];
  const BufferId base = plan_.baseOf(id);
  if (plan_.buffers[base].storage == Storage::Arena) {
    return {buffer.dtype, buffer.shape, addresses_[id], arena_};
  }
  const Tensor& constant = plan_.buffers[base].constant;
  return (constant ? constant : inputs_.at(base)).reshaped(buffer.shape);
}

Tensor Segment::rowMajorCopy(BufferId id) const {
  const PlannedBuffer& buffer = plan_.buffers[id];
  if (buffer.layout == MemoryLayout::RowMajor) return view(id).clone();
  Tensor copy(buffer.dtype, buffer.shape);
  const Iteration iteration = reordering(buffer.shape, buffer.layout, MemoryLayout::RowMajor);
  prepareLoops("copy", {{copyNest(iteration, buffer.dtype), {0, 1}}})
      .run(std::array{addresses_[id], copy.mutableBytes()});
  return copy;
}

}  // namespace irscope
