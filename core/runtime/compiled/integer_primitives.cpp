#include "core/runtime/compiled/integer_primitives.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/compiled/byte_product.h"
#include "core/runtime/compiled/excess_weights.h"

namespace irscope {
namespace {

/// Without VNNI, oneDNN adds each two products of bytes in 16 bits, and saturates.
bool sumsBytesExactly() {
  return mayUse(dnnl::cpu_isa::avx512_core_vnni) || mayUse(dnnl::cpu_isa::avx2_vnni);
}

template <typename Number>
dnnl::memory memoryOf(const std::vector<Number>& values, DType dtype) {
  dnnl::memory memory(dense({std::ssize(values)}, MemoryLayout::RowMajor, dtype), cpuEngine());
  std::ranges::copy(values, static_cast<Number*>(memory.get_data_handle()));
  return memory;
}

/// Each of some bytes, as `convert(value, index)` gives it.
template <typename Number, typename Convert>
Tensor converted(const Tensor& bytes, DType dtype, const Convert& convert) {
  Tensor result(dtype, bytes.shape());
  const std::span<Number> values = result.mutableAs<Number>();
  const bool isSigned = bytes.dtype() == DType::I8;
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<Number>(
        convert(isSigned ? int{bytes.as<int8_t>()[i]} : int{bytes.as<uint8_t>()[i]}, i));
  return result;
}

/// Calls in turn, with the memory that they are bound to.
struct Calls {
  std::vector<Call> calls;
  std::vector<dnnl::memory> memories;
  std::vector<std::shared_ptr<PackedWeights>> weights;

  const dnnl::memory& keep(const dnnl::memory& memory) { return memories.emplace_back(memory); }
  const dnnl::memory& keep(std::shared_ptr<PackedWeights> its) {
    return weights.emplace_back(std::move(its))->memory;
  }
  void operator()(Addresses addresses) const {
    for (const Call& call : calls) call(addresses);
  }
};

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
      if (const ExcessWeights excess(spec_, signedWeights()); excess.areFew())
        return withExcess(excess);
    std::string name = sumsBytesExactly() && isCentred ? onBytes() : onFloats();
    return {std::move(name), std::move(calls_)};
  }

 private:
  Desc filter(DType dtype) const {
    const Shape& shape = spec_.shapes[1];
    if (!spec_.isProduct) return filterOf(spec_.geometry, shape, dtype);
    return {shape, anyOrder(shape, dtype).get_data_type(), Shape{1, shape[0], 1, 1}};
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

  Tensor signedWeights() const {
    if (weights_.dtype() == DType::I8) return weights_;
    return converted<int8_t>(weights_, DType::I8, [](int value, size_t) { return value - 128; });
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
    Call& call = addConvolutionOfBytes(source_, spec_.inputZero, signedWeights(), result_,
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

uint8_t zeroOf(const Kernel& kernel, Addresses addresses) {
  return kernel.inputs.size() > 2 ? std::to_integer<uint8_t>(*addresses[kernel.inputs[2]]) : 0;
}

/// Lays out what the window sees at each place as a row. Padding is the zero point.
struct Patches {
  std::vector<std::vector<int64_t>> taps;
  Shape image;

  void gather(const std::byte* pixels, uint8_t zero, std::byte* row) const {
    const int64_t channels = image[1];
    for (int64_t member = 0; member < image[0];
         ++member, pixels += elementCount(image) / image[0]) {
      for (size_t place = 0; place < taps[0].size(); ++place) {
        for (const std::vector<int64_t>& tap : taps)
          row = tap[place] < 0 ? std::fill_n(row, channels, std::byte{zero})
                               : std::copy_n(pixels + tap[place] * channels, channels, row);
      }
    }
  }
};

Runnable prepareDepthwise(const KernelPlan& plan, const Kernel& kernel,
                          const kernel::IntegerProduct& spec, const Window& window) {
  const auto channels = std::ssize(spec.weightZeros);
  const Tensor weights = converted<int16_t>(
      plan.buffers[kernel.inputs[1]].constant, DType::I16,
      [&](int value, size_t index) { return value - spec.weightZeros[index % channels]; });
  const int64_t pixels = elementCount(window.input);
  return {"int8_depthwise",
          [=, &kernel, rows = spec.rows, taps = windowTaps(window)](Addresses addresses) {
            const auto* image = reinterpret_cast<const uint8_t*>(addresses[kernel.inputs[0]]);
            const int16_t zero = zeroOf(kernel, addresses);
            const auto places = std::ssize(taps[0]);
#pragma omp parallel for if (rows * channels > 16384)
            for (int64_t row = 0; row < rows; ++row) {
              int32_t* sums =
                  reinterpret_cast<int32_t*>(addresses[kernel.outputs[0]]) + row * channels;
              std::fill_n(sums, channels, 0);
              for (size_t tap = 0; tap < taps.size(); ++tap) {
                const int64_t place = taps[tap][row % places];
                if (place < 0) continue;
                const uint8_t* pixel = image + (row / places * pixels + place) * channels;
                const int16_t* factors = weights.as<int16_t>().data() + tap * channels;
#pragma omp simd
                for (int64_t i = 0; i < channels; ++i)
                  sums[i] += static_cast<int16_t>(pixel[i] - zero) * factors[i];
              }
            }
          }};
}

/// Takes both zero points out of sums of plain products.
struct Centring {
  const Kernel* kernel;
  int64_t rows;
  int64_t depth;
  std::vector<int32_t> weightZeros;
  std::vector<int32_t> columnSums;

  void apply(const uint8_t* left, Addresses addresses) const {
    auto* sums = reinterpret_cast<int32_t*>(addresses[kernel->outputs[0]]);
    const int32_t zero = zeroOf(*kernel, addresses);
    const auto columns = std::ssize(columnSums);
    for (int64_t row = 0; row < rows; ++row, left += depth, sums += columns) {
      const int32_t centred =
          std::reduce(left, left + depth, 0) - static_cast<int32_t>(depth) * zero;
#pragma omp simd
      for (int64_t i = 0; i < columns; ++i)
        sums[i] -= zero * columnSums[i] + centred * weightZeros[i];
    }
  }
};

}  // namespace

Runnable prepareIntegers(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
                         const kernel::IntegerConvolution& spec) {
  return ScaledLayer(context, plan, kernel, spec).prepare();
}

Runnable prepareIntegers(PrimitiveContext& context, const KernelPlan& plan, const Kernel& kernel,
                         const kernel::IntegerProduct& spec) {
  if (spec.isDepthwise && spec.window) return prepareDepthwise(plan, kernel, spec, *spec.window);
  const Shape& shape = plan.buffers[kernel.inputs[1]].shape;
  Tensor weights = plan.buffers[plan.baseOf(kernel.inputs[1])].constant;
  Centring centring{&kernel, spec.rows, shape[0], spec.weightZeros, std::vector<int32_t>(shape[1])};
  if (weights.dtype() == DType::U8) {
    weights = converted<int8_t>(weights, DType::I8, [](int value, size_t) { return value - 128; });
    for (int32_t& zero : centring.weightZeros) zero -= 128;
  }
  for (int64_t row = 0; row < shape[0]; ++row)
    std::ranges::transform(centring.columnSums,
                           weights.as<int8_t>().subspan(row * shape[1], shape[1]),
                           centring.columnSums.begin(), std::plus());
  std::optional<Patches> patches;
  if (spec.window) {
    patches = {windowTaps(*spec.window), plan.buffers[kernel.inputs[0]].shape};
    context.reserveStaging(spec.rows * shape[0]);
  }
  std::optional<ByteProduct> widened;
  Calls calls;
  std::string name = "int16_product";
  if (sumsBytesExactly()) {
    const Desc left = dense({spec.rows, shape[0]}, MemoryLayout::RowMajor, DType::U8);
    const Desc sums = dense({spec.rows, shape[1]}, MemoryLayout::RowMajor, DType::I32);
    const dnnl::matmul::primitive_desc description(context.engine, left, anyOrder(shape, DType::I8),
                                                   sums, sharedScratchpad());
    name = description.impl_info_str();
    Call& call = calls.calls.emplace_back(context, description);
    patches ? call.bindToStaging(DNNL_ARG_SRC, left)
            : call.bind(DNNL_ARG_SRC, left, kernel.inputs[0]);
    call.bind(DNNL_ARG_WEIGHTS,
              calls.keep(packed(weights, dense(shape, MemoryLayout::RowMajor, DType::I8),
                                description.weights_desc())));
    call.bind(DNNL_ARG_DST, sums, kernel.outputs[0]);
  } else {
    widened.emplace(weights, shape, spec.rows);
  }
  return {name, [calls, widened, centring, patches, &context, &kernel](Addresses addresses) {
            const std::byte* given = addresses[kernel.inputs[0]];
            if (patches)
              patches->gather(given, zeroOf(kernel, addresses), context.staging.mutableBytes());
            const auto* left =
                reinterpret_cast<const uint8_t*>(patches ? context.staging.bytes() : given);
            widened ? (*widened)(left, reinterpret_cast<int32_t*>(addresses[kernel.outputs[0]]))
                    : calls(addresses);
            centring.apply(left, addresses);
          }};
}

}  // namespace irscope
