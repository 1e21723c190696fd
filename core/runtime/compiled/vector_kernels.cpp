#include "core/runtime/compiled/vector_kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/runtime/compiled/dnnl_calls.h"

namespace irscope {
namespace {

struct PackedJob {
  const PackedColumns& weights;
  /// One for each block. The mask is 0 where all blocks have the first zero point.
  const float* scales;
  const float* zeros;
  int64_t zeroMask;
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

  /// A vector of bytes as steps from the zero point: their low halves and their high ones, or else
  /// the whole bytes in `low`.
  template <bool kIsHalves>
  [[gnu::always_inline]] static void widen(const uint8_t* bytes, float zero, Floats& low,
                                           Floats& high) {
    Ints fields;
    for (int lane = 0; lane < kLanes; ++lane) fields[lane] = bytes[lane];
    low = __builtin_convertvector(kIsHalves ? fields & 15 : fields, Floats) - zero;
    high = __builtin_convertvector(fields >> 4, Floats) - zero;
  }

  template <bool kIsHalves>
  [[gnu::always_inline]] static void unpack(const PackedJob& job, int64_t column, float* into) {
    const PackedColumns& weights = job.weights;
    const uint8_t* bytes = weights.bytesOf(column);
    const int64_t blocks = weights.blocks;
    const int64_t count = weights.block / (kIsHalves ? 2 : 1);
    for (int64_t index = column * blocks; index < (column + 1) * blocks;
         ++index, bytes += count, into += kIsHalves ? 2 * count : count) {
      const float scale = job.scales[index];
      const float zero = job.zeros[index & job.zeroMask];
      for (int64_t at = 0; at < count; at += kLanes) {
        Floats low;
        Floats high;
        widen<kIsHalves>(bytes + at, zero, low, high);
        low *= scale;
        high *= scale;
        std::memcpy(into + at, &low, sizeof low);
        if (kIsHalves) std::memcpy(into + count + at, &high, sizeof high);
      }
    }
  }

  /// For a single row, which has no use for unpacked columns.
  template <bool kIsHalves>
  [[gnu::always_inline]] static void multiplyOnce(const PackedJob& job, int64_t first) {
    const PackedColumns& weights = job.weights;
    const int64_t blocks = weights.blocks;
    const int64_t count = weights.block / (kIsHalves ? 2 : 1);
    const uint8_t* bytes = weights.bytesOf(first);
    std::array<Floats, kColumns> sums{};
    for (int64_t index = 0; index < blocks; ++index) {
      // The columns are too short for the processor to learn the pattern.
      __builtin_prefetch(bytes + (2 * blocks + index) * kColumns * count);
      for (int64_t at = 0; at < count; at += kLanes) {
        const float* left = job.left + index * weights.block + at;
        Floats forLow;
        Floats forHigh;
        std::memcpy(&forLow, left, sizeof forLow);
        std::memcpy(&forHigh, left + (kIsHalves ? count : 0), sizeof forHigh);
        for (int j = 0; j < kColumns; ++j) {
          const int64_t own = (first + j) * blocks + index;
          Floats low;
          Floats high;
          widen<kIsHalves>(bytes + (j * blocks + index) * count + at, job.zeros[own & job.zeroMask],
                           low, high);
          sums[j] += (kIsHalves ? low * forLow + high * forHigh : low * forLow) * job.scales[own];
        }
      }
    }
    for (int j = 0; j < kColumns; ++j)
      job.result[first + j] = sumOf(sums[j]) + (job.bias ? job.bias[first + j] : 0);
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
    const bool isHalves = job.weights.bits == 4;
    if (job.rows == 1 && first + kColumns <= job.weights.columns)
      return isHalves ? multiplyOnce<true>(job, first) : multiplyOnce<false>(job, first);
    for (int j = 0; j < kColumns; ++j) {
      const int64_t column = std::min(first + j, job.weights.columns - 1);
      isHalves ? unpack<true>(job, column, columns + j * pitch)
               : unpack<false>(job, column, columns + j * pitch);
    }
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

std::vector<float> zerosOf(const PackedColumns& weights) {
  std::vector<float> zeros(weights.hasZeros() ? weights.columns * weights.blocks : 1);
  for (int64_t i = 0; i < std::ssize(zeros); ++i)
    zeros[i] = weights.zeroOf(i / weights.blocks, i % weights.blocks);
  return zeros;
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
          [&kernel, spec, tile, zeros = zerosOf(*spec.weights)](Addresses addresses) {
            const PackedColumns& weights = *spec.weights;
            const auto floatsAt = [&](BufferId id) {
              return reinterpret_cast<float*>(addresses[id]);
            };
            const int64_t pitch = weights.blocks * weights.block;
            thread_local Tensor arranged;
            float* left = floatsIn(arranged, spec.rows * pitch);
            if (pitch != weights.depth) std::fill_n(left, spec.rows * pitch, 0);
            arrangeRows(weights, floatsAt(kernel.inputs[0]), spec.rows, left);
            const PackedJob job{weights,
                                weights.scales().data(),
                                zeros.data(),
                                zeros.size() > 1 ? -1 : 0,
                                left,
                                spec.rows,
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
