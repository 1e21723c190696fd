#include "core/runtime/compiled/vector_kernels.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace irscope {
namespace {

struct PackedJob {
  const PackedColumns& weights;
  /// Its rows are as long as a column's blocks, and in the order in which those unpack.
  const float* left;
  int64_t rows;
  const float* bias;
  float* result;
};

/// Unpacks a few columns into the cache, and multiplies a few rows at a time with them.
template <int kLanes, int kRows>
struct PackedTile {
  static constexpr int kColumns = 4;
  using Floats [[gnu::vector_size(4 * kLanes)]] = float;
  using Ints [[gnu::vector_size(4 * kLanes)]] = int32_t;

  [[gnu::always_inline]] static void unpack(const PackedColumns& weights, int64_t column,
                                            float* into) {
    const uint8_t* bytes = weights.bytesOf(column);
    const int64_t count = weights.block * weights.bits / 8;
    const bool isHalves = weights.bits == 4;
    const auto middle = static_cast<float>(1 << (weights.bits - 1));
    for (int64_t index = 0; index < weights.blocks;
         ++index, bytes += count, into += weights.block) {
      const float scale = weights.scaleOf(column, index);
      const float zero = weights.hasZeros() ? weights.zeroOf(column, index) : middle;
      for (int64_t at = 0; at < count; at += kLanes) {
        Ints fields;
        for (int lane = 0; lane < kLanes; ++lane) fields[lane] = bytes[at + lane];
        const Floats low =
            (__builtin_convertvector(isHalves ? fields & 15 : fields, Floats) - zero) * scale;
        const Floats high = (__builtin_convertvector(fields >> 4, Floats) - zero) * scale;
        std::memcpy(into + at, &low, sizeof low);
        if (isHalves) std::memcpy(into + count + at, &high, sizeof high);
      }
    }
  }

  [[gnu::always_inline]] static float sumOf(const Floats& lanes) {
    using Four [[gnu::vector_size(16)]] = float;
    std::array<Four, kLanes / 4> parts{};
    std::memcpy(parts.data(), &lanes, sizeof lanes);
    for (int part = 1; part < kLanes / 4; ++part) parts[0] += parts[part];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
  }

  template <int kHeight>
  [[gnu::always_inline]] static void multiply(const PackedJob& job, const float* columns,
                                              int64_t row, int64_t first) {
    const int64_t pitch = job.weights.blocks * job.weights.block;
    std::array<std::array<Floats, kColumns>, kHeight> sums{};
    for (int64_t at = 0; at < pitch; at += kLanes) {
      for (int i = 0; i < kHeight; ++i) {
        Floats left;
        std::memcpy(&left, job.left + (row + i) * pitch + at, sizeof left);
        for (int j = 0; j < kColumns; ++j) {
          Floats right;
          std::memcpy(&right, columns + j * pitch + at, sizeof right);
          sums[i][j] += left * right;
        }
      }
    }
    for (int i = 0; i < kHeight; ++i) {
      for (int j = 0; j < kColumns; ++j) {
        const float sum = sumOf(sums[i][j]);
        if (first + j < job.weights.columns)
          job.result[(row + i) * job.weights.columns + first + j] =
              sum + (job.bias ? job.bias[first + j] : 0);
      }
    }
  }

  [[gnu::always_inline]] static void run(const PackedJob& job, int64_t first, float* columns) {
    const int64_t pitch = job.weights.blocks * job.weights.block;
    for (int j = 0; j < kColumns; ++j)
      unpack(job.weights, std::min(first + j, job.weights.columns - 1), columns + j * pitch);
    int64_t row = 0;
    for (; row + kRows <= job.rows; row += kRows) multiply<kRows>(job, columns, row, first);
    for (; row < job.rows; ++row) multiply<1>(job, columns, row, first);
  }
};

[[gnu::target("avx512f,avx512bw,avx512vl,fma")]] void tileOfAvx512(const PackedJob& job,
                                                                   int64_t first, float* columns) {
  PackedTile<16, 5>::run(job, first, columns);
}

[[gnu::target("avx2,fma")]] void tileOfAvx2(const PackedJob& job, int64_t first, float* columns) {
  PackedTile<8, 3>::run(job, first, columns);
}

void tileOfAnyProcessor(const PackedJob& job, int64_t first, float* columns) {
  PackedTile<4, 2>::run(job, first, columns);
}

/// By oneDNN's choice, so that ONEDNN_MAX_CPU_ISA limits these too.
bool mayUse(dnnl::cpu_isa isa) {
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & static_cast<unsigned>(isa)) ==
         static_cast<unsigned>(isa);
}

/// Within a block, the low halves of the bytes unpack first.
void arrangeRows(const PackedColumns& weights, const float* from, int64_t rows, float* into) {
  const int64_t half = weights.block / 2;
  for (int64_t row = 0; row < rows;
       ++row, from += weights.depth, into += weights.blocks * weights.block) {
    if (weights.bits == 8) {
      std::copy_n(from, weights.depth, into);
      continue;
    }
    for (int64_t start = 0; start < weights.depth; start += weights.block) {
      const int64_t count = std::min(weights.block, weights.depth - start);
      for (int64_t i = 0; i < (count + 1) / 2; ++i) into[start + i] = from[start + 2 * i];
      for (int64_t i = 0; i < count / 2; ++i) into[start + half + i] = from[start + 2 * i + 1];
    }
  }
}

/// 64-byte aligned, and zero where nothing is written.
float* floatsIn(Tensor& room, int64_t count) {
  if (room.size() < count) room = Tensor(DType::F32, {count});
  return room.mutableAs<float>().data();
}

}  // namespace

Runnable preparePackedProduct(const Kernel& kernel, const kernel::PackedProduct& spec) {
  const bool isWide =
      mayUse(dnnl::cpu_isa::avx512_core) && spec.weights->block * spec.weights->bits % 128 == 0;
  const bool hasAvx2 = mayUse(dnnl::cpu_isa::avx2);
  const auto tile = isWide ? tileOfAvx512 : hasAvx2 ? tileOfAvx2 : tileOfAnyProcessor;
  return {isWide    ? "packed:avx512"
          : hasAvx2 ? "packed:avx2"
                    : "packed",
          [&kernel, spec, tile](Addresses addresses) {
            const PackedColumns& weights = *spec.weights;
            const auto floatsAt = [&](BufferId id) {
              return reinterpret_cast<float*>(addresses[id]);
            };
            const int64_t pitch = weights.blocks * weights.block;
            thread_local Tensor arranged;
            float* left = floatsIn(arranged, spec.rows * pitch);
            if (pitch != weights.depth) std::fill_n(left, spec.rows * pitch, 0);
            arrangeRows(weights, floatsAt(kernel.inputs[0]), spec.rows, left);
            const PackedJob job{weights, left, spec.rows,
                                kernel.inputs.size() > 2 ? floatsAt(kernel.inputs[2]) : nullptr,
                                floatsAt(kernel.outputs[0])};
#pragma omp parallel
            {
              thread_local Tensor unpacked;
              float* columns = floatsIn(unpacked, 4 * pitch);
#pragma omp for schedule(static) nowait
              for (int64_t first = 0; first < weights.columns; first += 4)
                tile(job, first, columns);
            }
          }};
}

/// In the steps of the op's definition, so that the two agree bit for bit.
Runnable prepareDynamicQuantisation(const KernelPlan& plan, const Kernel& kernel) {
  return {"dynamic_quantise", [&kernel, count = elementCount(plan.buffers[kernel.inputs[0]].shape)](
                                  Addresses addresses) {
            const auto* reals = reinterpret_cast<const float*>(addresses[kernel.inputs[0]]);
            auto* integers = reinterpret_cast<uint8_t*>(addresses[kernel.outputs[0]]);
            float low = 0;
            float high = 0;
#pragma omp simd reduction(min : low) reduction(max : high)
            for (int64_t i = 0; i < count; ++i) {
              low = reals[i] < low ? reals[i] : low;
              high = reals[i] > high ? reals[i] : high;
            }
            const float scale = high == low ? 1 : (high - low) / 255;
            const float zero = std::nearbyint(std::max(0.0F, std::min(-low / scale, 255.0F)));
            // Adding this and taking it away again rounds to even.
            constexpr float kRounder = 0x1.8p23F;
#pragma omp simd
            for (int64_t i = 0; i < count; ++i) {
              const float shifted = reals[i] / scale + kRounder - kRounder + zero;
              const float raised = shifted > 0 ? shifted : 0;
              integers[i] = static_cast<uint8_t>(raised < 255 ? raised : 255);
            }
            std::memcpy(addresses[kernel.outputs[1]], &scale, sizeof scale);
            *addresses[kernel.outputs[2]] = static_cast<std::byte>(zero);
          }};
}

}  // namespace irscope
