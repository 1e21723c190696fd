#include "core/runtime/compiled/primitives.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/runtime/compiled/integer_primitives.h"
#include "core/runtime/compiled/recurrence.h"
#include "core/support/error.h"

namespace irscope {
namespace {

using dnnl::algorithm;

/// oneDNN starts each maximum at the lowest finite float, which is wrong for a window of only -inf.
struct MaxPooling {
  Call call;
  BufferId source;
  BufferId result;
  int64_t sourceSize;
  int64_t resultSize;

  void operator()(Addresses addresses) const {
    call(addresses);
    const std::span maxima(reinterpret_cast<float*>(addresses[result]), resultSize);
    if (std::ranges::count(maxima, -FLT_MAX) == 0) return;

    // Pooling marks of the other elements tells which windows have none.
    std::vector<float> marks(sourceSize);
    std::vector<float> found(resultSize);
    std::ranges::transform(std::span(reinterpret_cast<const float*>(addresses[source]), sourceSize),
                           marks.begin(), [](float value) { return value == -INFINITY ? 0 : 1; });
    std::vector<std::byte*> redirected(addresses.begin(), addresses.end());
    redirected[source] = reinterpret_cast<std::byte*>(marks.data());
    redirected[result] = reinterpret_cast<std::byte*>(found.data());
    call(redirected);
    for (int64_t i = 0; i < resultSize; ++i) {
      if (found[i] == 0) maxima[i] = -INFINITY;
    }
  }
};

Desc descOf(const kernel::MatMul::Matrix& matrix, DType dtype = DType::F32) {
  return {matrix.shape, typeOf(dtype), matrix.strides};
}

algorithm algorithmOf(PostOp::Kind kind) {
  // clang-format off
  switch (kind) {
    case PostOp::Kind::Relu: return algorithm::eltwise_relu;
    case PostOp::Kind::Clip: return algorithm::eltwise_clip_v2;
    case PostOp::Kind::Linear: return algorithm::eltwise_linear;
    case PostOp::Kind::HardSigmoid: return algorithm::eltwise_hardsigmoid;
    case PostOp::Kind::HardSwish: return algorithm::eltwise_hardswish;
    case PostOp::Kind::Sigmoid: return algorithm::eltwise_logistic;
    case PostOp::Kind::Swish: return algorithm::eltwise_swish;
    case PostOp::Kind::Tanh: return algorithm::eltwise_tanh;
    case PostOp::Kind::Gelu: return algorithm::eltwise_gelu_erf;
    case PostOp::Kind::GeluTanh: return algorithm::eltwise_gelu_tanh;
    case PostOp::Kind::Add: return algorithm::binary_add;
    case PostOp::Kind::Mul: return algorithm::binary_mul;
  }
  // clang-format on
  return algorithm::undef;
}

/// A kernel's post-ops, as oneDNN takes them.
class Tail {
 public:
  Tail(const std::vector<PostOp>& postOps, const Desc& result, const Desc& channels) {
    for (const PostOp& op : postOps) {
      if (op.isInPlace) {
        chain_.append_sum();
        continue;
      }
      if (op.operand == kNoBuffer) {
        chain_.append_eltwise(algorithmOf(op.kind), op.alpha, op.beta);
        continue;
      }
      operands_.push_back({DNNL_ARG_ATTR_MULTIPLE_POST_OP(chain_.len()) | DNNL_ARG_SRC_1,
                           op.isPerChannel ? channels : result, op.operand});
      chain_.append_binary(algorithmOf(op.kind), operands_.back().desc);
    }
  }

  dnnl::primitive_attr attributes() const {
    dnnl::primitive_attr result = sharedScratchpad();
    result.set_post_ops(chain_);
    return result;
  }

  void bindTo(Call& call) const {
    for (const Operand& operand : operands_)
      call.bind(operand.argument, operand.desc, operand.buffer);
  }

 private:
  struct Operand {
    int argument;
    Desc desc;
    BufferId buffer;
  };

  dnnl::post_ops chain_;
  std::vector<Operand> operands_;
};

/// One element for each index along `axis`.
Shape alongAxis(const Shape& shape, size_t axis) {
  Shape result(shape.size(), 1);
  result[axis] = shape[axis];
  return result;
}

class Preparation {
 public:
  Preparation(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel)
      : context_(context), plan_(plan), kernel_(kernel) {}

  Runnable prepare(const kernel::Convolution& spec) {
    return spec.isTransposed
               ? convolution<dnnl::deconvolution_forward>(spec, algorithm::deconvolution_direct)
               : convolution<dnnl::convolution_forward>(spec, algorithm::convolution_direct);
  }

  Runnable prepare(const kernel::MatMul& spec) {
    if (isFasterAsConvolution(spec)) return asConvolution(spec);
    const Shape& shape = spec.result.shape;
    const Tail tail(spec.postOps, descOf(spec.result),
                    dense(alongAxis(shape, shape.size() - 1), MemoryLayout::RowMajor));
    const Desc right = descOf(spec.right, input(1).dtype);
    const dnnl::matmul::primitive_desc description(
        context_.engine, descOf(spec.left),
        packsWeights() ? anyOrder(spec.right.shape, input(1).dtype) : right, descOf(spec.result),
        tail.attributes());
    Call call = begin(description);
    tail.bindTo(call);
    return withWeights(description, call, right);
  }

  Runnable prepare(const kernel::Pooling& spec) {
    using Kind = kernel::Pooling::Kind;
    algorithm kind = algorithm::pooling_max;
    if (spec.kind == Kind::Average) kind = algorithm::pooling_avg_exclude_padding;
    if (spec.kind == Kind::AverageWithPadding) kind = algorithm::pooling_avg_include_padding;
    const dnnl::pooling_forward::primitive_desc description(
        context_.engine, kInference, kind, dense(input(0).shape, input(0).layout, input(0).dtype),
        dense(output().shape, output().layout, output().dtype), spec.window.strides,
        spec.window.kernel, gapsOf(spec.window.dilations), spec.window.padsBegin,
        spec.window.padsEnd, sharedScratchpad());
    const Call call = begin(description);
    if (kind != algorithm::pooling_max || input(0).dtype != DType::F32)
      return {description.impl_info_str(), call};
    return {description.impl_info_str(),
            MaxPooling{call, kernel_.inputs[0], kernel_.outputs[0], elementCount(input(0).shape),
                       elementCount(output().shape)}};
  }

  Runnable prepare(const kernel::IntegerConvolution& spec) {
    return prepareIntegers(context_, plan_, kernel_, spec);
  }
  Runnable prepare(const kernel::IntegerProduct& spec) {
    return prepareIntegers(context_, plan_, kernel_, spec);
  }
  Runnable prepare(const kernel::Recurrence& /*spec*/) { return prepareRecurrence(plan_, kernel_); }

  template <typename Other>
  Runnable prepare(const Other& /*spec*/) {
    throw std::logic_error("not a kernel of oneDNN");
  }

 private:
  const PlannedBuffer& input(size_t index) const { return plan_.buffers[kernel_.inputs[index]]; }
  const PlannedBuffer& output() const { return plan_.buffers[kernel_.outputs[0]]; }
  const Tensor& constantWeights() const {
    return plan_.buffers[plan_.baseOf(kernel_.inputs[1])].constant;
  }

  bool packsWeights() const { return constantWeights() && !plan_.streamsWeights; }

  /// Without AVX-512, oneDNN's 1×1 convolution beats its matrix product by a tenth, and by half
  /// with a GELU behind it.
  bool isFasterAsConvolution(const kernel::MatMul& spec) const {
    constexpr int64_t kFewRows = 16;
    const Shape& left = spec.left.shape;
    const dnnl::cpu_isa isa = dnnl::get_effective_cpu_isa();
    return (isa == dnnl::cpu_isa::avx2 || isa == dnnl::cpu_isa::avx2_vnni) && packsWeights() &&
           input(1).dtype == DType::F32 && left.size() == 2 && left[0] >= kFewRows &&
           spec.left.strides[1] == 1;
  }

  /// The rows are the pixels of an image with its channels last.
  Runnable asConvolution(const kernel::MatMul& spec) {
    const auto image = [](const Shape& shape) {
      return dense({1, shape[1], 1, shape[0]}, MemoryLayout::ChannelsLast);
    };
    const int64_t outputs = spec.right.shape[1];
    const Desc filter({outputs, spec.right.shape[0], 1, 1}, kF32,
                      Shape{spec.right.strides[1], spec.right.strides[0], 1, 1});
    const bool hasBias = !spec.postOps.empty() && spec.postOps[0].kind == PostOp::Kind::Add &&
                         spec.postOps[0].isPerChannel;
    const Desc bias = hasBias ? dense({outputs}, MemoryLayout::RowMajor) : Desc();
    const Desc result = image(spec.result.shape);
    const Tail tail({spec.postOps.begin() + (hasBias ? 1 : 0), spec.postOps.end()}, result,
                    dense({1, outputs, 1, 1}, MemoryLayout::RowMajor));
    const dnnl::convolution_forward::primitive_desc description(
        context_.engine, kInference, algorithm::convolution_direct, image(spec.left.shape),
        anyOrder(filter.get_dims()), bias, result, {1, 1}, {0, 0}, {0, 0}, tail.attributes());
    Call call = begin(description);
    if (hasBias) call.bind(DNNL_ARG_BIAS, bias, spec.postOps[0].operand);
    tail.bindTo(call);
    return withWeights(description, call, filter);
  }

  template <typename Primitive>
  Runnable convolution(const kernel::Convolution& spec, algorithm kind) {
    const Desc filter = filterOf(spec, input(1).shape);
    const Desc result = dense(output().shape, output().layout);
    const Desc bias = spec.hasBias ? dense(input(2).shape, MemoryLayout::RowMajor) : Desc();
    const Tail tail(spec.postOps, result,
                    dense(alongAxis(output().shape, 1), MemoryLayout::RowMajor));
    const typename Primitive::primitive_desc description(
        context_.engine, kInference, kind, dense(input(0).shape, input(0).layout),
        anyOrder(filter.get_dims()), bias, result, spec.window.strides,
        gapsOf(spec.window.dilations), spec.window.padsBegin, spec.window.padsEnd,
        tail.attributes());
    Call call = begin(description);
    if (spec.hasBias) call.bind(DNNL_ARG_BIAS, bias, kernel_.inputs[2]);
    tail.bindTo(call);
    return withWeights(description, call, filter);
  }

  Call begin(const dnnl::primitive_desc& description) {
    Call call(context_, description);
    call.bind(DNNL_ARG_SRC, description.src_desc(0), kernel_.inputs[0]);
    call.bind(DNNL_ARG_DST, description.dst_desc(0), kernel_.outputs[0]);
    return call;
  }

  /// Constant weights are packed now, and computed or streamed ones at each run.
  Runnable withWeights(const dnnl::primitive_desc& description, Call call, const Desc& given) {
    const std::string name = description.impl_info_str();
    const Desc wanted = description.weights_desc(0);
    if (wanted == given) {
      call.bind(DNNL_ARG_WEIGHTS, given, kernel_.inputs[1]);
      return {name, call};
    }
    if (packsWeights()) {
      const auto weights = packed(constantWeights(), given, wanted);
      call.bind(DNNL_ARG_WEIGHTS, weights->memory);
      return {name, [call, weights](Addresses addresses) { call(addresses); }, true};
    }
    Call pack(context_, dnnl::reorder::primitive_desc(context_.engine, given, context_.engine,
                                                      wanted, sharedScratchpad()));
    pack.bind(DNNL_ARG_SRC, given, kernel_.inputs[1]);
    pack.bindToStaging(DNNL_ARG_DST, wanted);
    call.bindToStaging(DNNL_ARG_WEIGHTS, wanted);
    return {name, [pack, call](Addresses addresses) {
              pack(addresses);
              call(addresses);
            }};
  }

  PrimitiveContext& context_;
  const KernelPlan& plan_;
  const Kernel& kernel_;
};

}  // namespace

Primitives::Primitives() : context_(std::make_unique<PrimitiveContext>()) {}
Primitives::~Primitives() = default;

void Primitives::forget(const Tensor& weights) { forgetPacked(weights); }

Runnable Primitives::prepare(const KernelPlan& plan, const Kernel& kernel) {
  try {
    Preparation preparation(*context_, plan, kernel);
    return std::visit([&](const auto& spec) { return preparation.prepare(spec); }, kernel.spec);
  } catch (const dnnl::error& error) {
    fail(describe(*kernel.op), ": oneDNN has no kernel for it (", error.what(),
         "); the reference engine may run it");
  }
}

}  // namespace irscope
