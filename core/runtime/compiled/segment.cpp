#include "core/runtime/compiled/segment.h"

#include <algorithm>
#include <cstring>

#include "core/compiler/codegen/select_kernels.h"
#include "core/compiler/support/overloaded.h"
#include "core/runtime/compiled/loops.h"
#include "core/runtime/stopwatch.h"

namespace irscope {
namespace {

KernelPlan planFrom(const Interpreter& interpreter) {
  return selectKernels(interpreter.module(), interpreter.schedule(), interpreter.nextStep(),
                       [&](Value value) {
                         const Datum datum = interpreter.valueOf(value);
                         return SegmentInput{datum.tensor, datum.isConstant};
                       });
}

bool isShapedLike(const Tensor& tensor, const PlannedBuffer& buffer) {
  return tensor.dtype() == buffer.dtype && tensor.shape() == buffer.shape;
}

/// Kernels never write to their inputs.
std::byte* addressOf(const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes()); }

}  // namespace

Segment::Segment(Interpreter& interpreter, Primitives& primitives, const Progress& progress)
    : interpreter_(interpreter), plan_(planFrom(interpreter)), memory_(planMemory(plan_)) {
  for (const Kernel& kernel : plan_.kernels) {
    progress.report(static_cast<double>(plan_.firstStep) / (plan_.endStep + 1), "compiling");
    runnables_.push_back(prepare(kernel, primitives));
  }
  for (const PlannedBuffer& buffer : plan_.buffers)
    addresses_.push_back(addressOf(buffer.constant));
}

Runnable Segment::prepare(const Kernel& kernel, Primitives& primitives) const {
  const Overloaded prepareSpec{
      [](const kernel::Nothing&) { return Runnable{}; },
      [](const kernel::Reference&) { return Runnable{}; },
      [&](const kernel::Copy& copy) { return prepareCopy(plan_, copy); },
      [&](const kernel::Sum& sum) { return prepareSum(kernel, sum); },
      [&](const LoopNest& nest) { return prepareLoop(plan_, kernel, nest); },
      [&](const auto&) { return primitives.prepare(plan_, kernel); }};
  return std::visit(prepareSpec, kernel.spec);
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
  if (!arena_) {
    arena_ = std::make_shared<Tensor>(DType::U8, Shape{memory_.arenaBytes});
    for (const Allocation& allocation : memory_.allocations) {
      addresses_[allocation.buffer] = arena_->mutableBytes() + allocation.offset;
    }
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
  const double steps =
      static_cast<double>(plan_.endStep - plan_.firstStep) * nextKernel_ / runnables_.size();
  progress.report((plan_.firstStep + steps) / interpreter_.schedule().steps.size(),
                  kernel.op != nullptr ? std::string_view(kernel.op->name) : "reorder");
  ++nextKernel_;

  const Observer& observer = interpreter_.observer();
  const Stopwatch stopwatch;
  const bool isReference = std::holds_alternative<kernel::Reference>(kernel.spec);
  if (isReference) runReference(kernel, progress);
  if (runnable.run) runnable.run(addresses_);
  if (observer.onKernel && (isReference || runnable.run)) {
    observer.onKernel(
        {kernel.op,
         isReference ? interpreter_.implementationOf(*kernel.op) : runnable.implementation,
         stopwatch.milliseconds()});
  }
  for (const auto& [value, buffer] : kernel.completes) {
    if (!interpreter_.isWatched(value)) continue;
    observer.onTensor(interpreter_.module().name(value), rowMajorCopy(buffer));
  }
  return true;
}

void Segment::leave() {
  for (const auto& [value, buffer] : plan_.outputs) {
    const bool isConstant = plan_.buffers[buffer].storage == Storage::Constant;
    interpreter_.define(value, {.tensor = view(buffer), .isConstant = isConstant});
  }
  interpreter_.skipTo(plan_.endStep);
  inputs_.clear();

  // A model in many segments would otherwise hold all their arenas at once. The outputs keep this
  // one for as long as they are needed.
  constexpr int64_t kLargeArena = 16 << 20;
  const bool isWholeModel = plan_.endStep - plan_.firstStep == interpreter_.schedule().steps.size();
  if (!isWholeModel && memory_.arenaBytes > kLargeArena) arena_.reset();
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
      fail(describe(*kernel.op), " gave ", nameOf(result.dtype()), toString(result.shape()),
           " where ", nameOf(planned.dtype), toString(planned.shape), " was inferred");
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
  if (buffer.layout == Layout::RowMajor) return view(id).clone();
  Tensor copy(buffer.dtype, buffer.shape);
  copyElements(reordering(buffer.shape, buffer.layout, Layout::RowMajor),
               bitWidth(buffer.dtype) / 8, addresses_[id], copy.mutableBytes());
  return copy;
}

}  // namespace irscope
