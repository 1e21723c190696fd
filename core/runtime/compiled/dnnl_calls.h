#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include "core/compiler/codegen/kernel_plan.h"
#include "core/runtime/compiled/runnable.h"
#include "core/support/error.h"

// What all kernels that call oneDNN have in common.

namespace irscope {

using Desc = dnnl::memory::desc;

inline constexpr auto kF32 = dnnl::memory::data_type::f32;
inline constexpr auto kInference = dnnl::prop_kind::forward_inference;

/// One for the process, so that all engines can share what is packed.
const dnnl::engine& cpuEngine();

struct PrimitiveContext {
  dnnl::engine engine = cpuEngine();
  dnnl::stream stream{engine};
  Tensor scratchpad;
  /// Where a kernel may lay an operand out anew, for the time of its run.
  Tensor staging;

  void reserveStaging(size_t bytes) {
    if (bytes > staging.byteSize()) staging = Tensor(DType::U8, {static_cast<int64_t>(bytes)});
  }
};

/// Weights in the order that a primitive wants.
struct PackedWeights {
  /// Held so that no other tensor gets its address, by which this is found.
  Tensor source;
  Desc sourceOrder;
  dnnl::memory memory;
};

/// The same weights are packed once for as long as any kernel holds them.
std::shared_ptr<PackedWeights> packed(const Tensor& weights, const Desc& given, const Desc& wanted);
void forgetPacked(const Tensor& weights);

/// By oneDNN's choice, so that ONEDNN_MAX_CPU_ISA limits our own kernels too.
bool mayUse(dnnl::cpu_isa isa);

class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int before_;
};

/// `dtype` is f32, f16, i32 or of bytes.
dnnl::memory::data_type typeOf(DType dtype);
Desc dense(const Shape& shape, MemoryLayout layout, DType dtype = DType::F32);
Desc anyOrder(const Shape& shape, DType dtype = DType::F32);
/// oneDNN counts the gaps, where ONNX counts the step.
Shape gapsOf(Shape dilations);
/// ONNX's weights under oneDNN's axes: groups, if any, then outputs, then inputs.
Desc filterOf(const kernel::Convolution& spec, Shape shape, DType dtype = DType::F32);
dnnl::primitive_attr sharedScratchpad();

/// A primitive with its arguments. Those that are a plan's buffers get their address at each run.
class Call {
 public:
  Call(PrimitiveContext& context, const dnnl::primitive_desc_base& description)
      : context_(&context), primitive_(description.get()) {
    const Desc scratchpad = description.scratchpad_desc();
    if (scratchpad.is_zero()) return;
    if (scratchpad.get_size() > static_cast<size_t>(context.scratchpad.size())) {
      context.scratchpad = Tensor(DType::U8, {static_cast<int64_t>(scratchpad.get_size())});
    }
    bind(DNNL_ARG_SCRATCHPAD, scratchpad, kNoBuffer);
  }

  void bind(int argument, const Desc& desc, BufferId buffer) {
    floating_.emplace_back(dnnl::memory(desc, context_->engine, DNNL_MEMORY_NONE), buffer);
    arguments_.push_back({argument, floating_.back().first.get()});
  }

  void bindToStaging(int argument, const Desc& desc) {
    context_->reserveStaging(desc.get_size());
    bind(argument, desc, kStaging);
  }

  /// The memory must outlive the call.
  void bind(int argument, const dnnl::memory& memory) {
    arguments_.push_back({argument, memory.get()});
  }

  void operator()(Addresses addresses) const {
    for (const auto& [memory, buffer] : floating_) {
      memory.set_data_handle(buffer == kNoBuffer  ? context_->scratchpad.mutableBytes()
                             : buffer == kStaging ? context_->staging.mutableBytes()
                                                  : addresses[buffer]);
    }
    // Through the C interface, which needs no map of the arguments built each time.
    const dnnl_status_t status =
        dnnl_primitive_execute(primitive_.get(), context_->stream.get(),
                               static_cast<int>(arguments_.size()), arguments_.data());
    if (status != dnnl_success) fail("oneDNN failed with status ", static_cast<int>(status));
  }

 private:
  static constexpr BufferId kStaging = kNoBuffer - 1;

  PrimitiveContext* context_;
  dnnl::primitive primitive_;
  std::vector<std::pair<dnnl::memory, BufferId>> floating_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

}  // namespace irscope
