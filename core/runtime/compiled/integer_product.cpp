#include <algorithm>
#include <numeric>

#include "core/runtime/compiled/byte_calls.h"
#include "core/runtime/compiled/byte_product.h"
#include "core/runtime/compiled/integer_primitives.h"

namespace irscope {
namespace {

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
                         const kernel::IntegerProduct& spec) {
  if (spec.isDepthwise && spec.window) return prepareDepthwise(plan, kernel, spec, *spec.window);
  const Shape& shape = plan.buffers[kernel.inputs[1]].shape;
  Tensor weights = plan.buffers[plan.baseOf(kernel.inputs[1])].constant;
  Centring centring{&kernel, spec.rows, shape[0], spec.weightZeros, std::vector<int32_t>(shape[1])};
  if (weights.dtype() == DType::U8) {
    weights = asSigned(weights);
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
