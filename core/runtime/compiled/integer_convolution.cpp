#include <algorithm>

#include "core/runtime/compiled/byte_calls.h"
#include "core/runtime/compiled/excess_weights.h"
#include "core/runtime/compiled/integer_primitives.h"

namespace irscope {
namespace {

template <typename Number>
dnnl::memory memoryOf(const std::vector<Number>& values, DType dtype) {
  dnnl::memory memory(dense({std::ssize(values)}, MemoryLayout::RowMajor, dtype), cpuEngine());
  std::ranges::copy(values, static_cast<Number*>(memory.get_data_handle()));
  return memory;
}

class ScaledLayer {
 public:
  ScaledLayer(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
              const kernel::IntegerConvolution& spec)
      : context_(context),
        kernel_(kernel),
        spec_(spec),
        weights_(plan.buffers[plan.baseOf(kernel.inputs[1])].constant),
        source_(dense(spec.shapes[0], MemoryLayout::ChannelsLast,
                      plan.buffers[kernel.inputs[0]].dtype)),
        result_(dense(spec.shapes[2], MemoryLayout::ChannelsLast,
                      plan.buffers[kernel.outputs[0]].dtype)) {}

  Runnable prepare() {
    const int32_t middle = weights_.dtype() == DType::I8 ? 0 : 128;
    const bool isCentred =
        std::ranges::all_of(spec_.weightZeros, [&](int32_t zero) { return zero == middle; });
    if (isCentred && !sumsBytesExactly() && spec_.geometry.groups == 1)
      if (const ExcessWeights excess(spec_, asSigned(weights_)); excess.areFew())
        return withExcess(excess);
    std::string name = sumsBytesExactly() && isCentred ? onBytes() : onFloats();
    return {std::move(name), std::move(calls_)};
  }

 private:
  Desc filter(DType dtype) const {
    const Shape& shape = spec_.shapes[1];
    if (!spec_.isProduct) return filterOf(spec_.geometry, shape, dtype);
    return {shape, typeOf(dtype), Shape{1, shape[0], 1, 1}};
  }

  Call& addConvolution(const Desc& source, const Tensor& weights, const Desc& result,
                       const dnnl::primitive_attr& attributes, std::string& name) {
    const Window& window = spec_.geometry.window;
    std::vector<float> bias = spec_.bias;
    std::ranges::transform(bias, spec_.factors, bias.begin(), std::multiplies());
    const dnnl::memory biasMemory = calls_.keep(memoryOf(bias, DType::F32));
    const Desc given = filter(weights.dtype());
    const dnnl::convolution_forward::primitive_desc description(
        context_.engine, kInference, dnnl::algorithm::convolution_direct, source,
        anyOrder(given.get_dims(), weights.dtype()), biasMemory.get_desc(), result, window.strides,
        gapsOf(window.dilations), window.padsBegin, window.padsEnd, attributes);
    name = description.impl_info_str();
    Call& call = calls_.calls.emplace_back(context_, description);
    call.bind(DNNL_ARG_BIAS, biasMemory);
    call.bind(DNNL_ARG_WEIGHTS, calls_.keep(packed(weights, given, description.weights_desc())));
    return call;
  }

  void bindZero(Call& call, int argument, int32_t zero) {
    if (zero != 0)
      call.bind(DNNL_ARG_ATTR_ZERO_POINTS | argument,
                calls_.keep(memoryOf(std::vector{zero}, DType::I32)));
  }

  static dnnl::primitive_attr withZero(dnnl::primitive_attr attributes, int argument,
                                       int32_t zero) {
    if (zero != 0) attributes.set_zero_points_mask(argument, 0);
    return attributes;
  }

  Call& addConvolutionOfBytes(const Desc& source, int32_t sourceZero, const Tensor& weights,
                              const Desc& result, int32_t resultZero, std::string& name) {
    dnnl::primitive_attr attributes =
        withZero(withZero(sharedScratchpad(), DNNL_ARG_SRC, sourceZero), DNNL_ARG_DST, resultZero);
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS, spec_.geometry.groups > 1 ? 3 : 1);
    Call& call = addConvolution(source, weights, result, attributes, name);
    call.bind(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
              calls_.keep(memoryOf(spec_.factors, DType::F32)));
    bindZero(call, DNNL_ARG_SRC, sourceZero);
    bindZero(call, DNNL_ARG_DST, resultZero);
    return call;
  }

  std::string onBytes() {
    std::string name;
    Call& call = addConvolutionOfBytes(source_, spec_.inputZero, asSigned(weights_), result_,
                                       spec_.resultZero, name);
    call.bind(DNNL_ARG_SRC, source_, kernel_.inputs[0]);
    call.bind(DNNL_ARG_DST, result_, kernel_.outputs[0]);
    return name;
  }

  /// On unsigned bytes: for signed ones, oneDNN would halve the weights.
  Runnable withExcess(const ExcessWeights& excess) {
    const bool isSigned = source_.get_data_type() == typeOf(DType::I8);
    const int32_t zero = spec_.inputZero + (isSigned ? 128 : 0);
    const Desc image = dense(spec_.shapes[0], MemoryLayout::ChannelsLast, DType::U8);
    const dnnl::memory sums =
        calls_.keep({dense(spec_.shapes[2], MemoryLayout::ChannelsLast), context_.engine});
    std::string name;
    Call& call = addConvolutionOfBytes(image, zero, excess.rest(), sums.get_desc(), 0, name);
    call.bindToStaging(DNNL_ARG_SRC, image);
    call.bind(DNNL_ARG_DST, sums);
    addNarrowing(sums);
    return {name, [=, calls = std::move(calls_), &context = context_,
                   input = kernel_.inputs[0]](Addresses addresses) {
              const std::byte flip{static_cast<uint8_t>(isSigned ? 0x80 : 0)};
              std::transform(addresses[input], addresses[input] + image.get_size(),
                             context.staging.mutableBytes(),
                             [flip](std::byte value) { return value ^ flip; });
              calls.calls.front()(addresses);
              excess.addTo(static_cast<float*>(sums.get_data_handle()),
                           context.staging.as<uint8_t>().data(), zero);
              calls.calls.back()(addresses);
            }};
  }

  void addNarrowing(const dnnl::memory& sums) {
    Call& narrow = addConversion(sums.get_desc(), result_, DNNL_ARG_DST, spec_.resultZero);
    narrow.bind(DNNL_ARG_SRC, sums);
    narrow.bind(DNNL_ARG_DST, result_, kernel_.outputs[0]);
  }

  Call& addConversion(const Desc& from, const Desc& to, int argument, int32_t zero) {
    Call& call = calls_.calls.emplace_back(
        context_, dnnl::reorder::primitive_desc(context_.engine, from, context_.engine, to,
                                                withZero(sharedScratchpad(), argument, zero)));
    bindZero(call, argument, zero);
    return call;
  }

  std::string onFloats() {
    const dnnl::memory source =
        calls_.keep({dense(spec_.shapes[0], MemoryLayout::ChannelsLast), context_.engine});
    const dnnl::memory result =
        calls_.keep({dense(spec_.shapes[2], MemoryLayout::ChannelsLast), context_.engine});
    Call& widen = addConversion(source_, source.get_desc(), DNNL_ARG_SRC, spec_.inputZero);
    widen.bind(DNNL_ARG_SRC, source_, kernel_.inputs[0]);
    widen.bind(DNNL_ARG_DST, source);

    const size_t channels = spec_.factors.size();
    const size_t each = weights_.size() / channels;
    const Tensor weights = converted<float>(weights_, DType::F32, [&](int value, size_t index) {
      const size_t channel = spec_.isProduct ? index % channels : index / each;
      return static_cast<float>(value - spec_.weightZeros[channel]) * spec_.factors[channel];
    });
    std::string name;
    Call& call =
        addConvolution(source.get_desc(), weights, result.get_desc(), sharedScratchpad(), name);
    call.bind(DNNL_ARG_SRC, source);
    call.bind(DNNL_ARG_DST, result);
    forgetPacked(weights);
    addNarrowing(result);
    return name + ", in f32";
  }

  PrimitiveContext& context_;
  const Kernel& kernel_;
  const kernel::IntegerConvolution& spec_;
  const Tensor& weights_;
  Desc source_;
  Desc result_;
  Calls calls_;
};

}  // namespace

Runnable prepareIntegers(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
                         const kernel::IntegerConvolution& spec) {
  return ScaledLayer(context, plan, kernel, spec).prepare();
}

}  // namespace irscope
