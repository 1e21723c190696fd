#include "core/runtime/compiled/byte_product.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>

namespace irscope {
namespace {

/// The weights lie in strips of so many columns, in which each column has two rows side by side.
constexpr int64_t kStrip = 16;

struct Strip {
  const int8_t* weights;
  /// The rows of `left` are `depth` apart, which is even.
  const int16_t* left;
  int64_t rows;
  int64_t depth;
  /// The rows of `sums` are `pitch` apart, and `width` of each are ours.
  int32_t* sums;
  int64_t pitch;
  int64_t width;
};

// NOLINTBEGIN(portability-simd-intrinsics): no loop compiles to this multiply-add of pairs.
template <int kHeight>
[[gnu::target("avx2")]] void multiplyRows(const Strip& strip, int64_t first) {
  using Sums [[gnu::vector_size(32)]] = int32_t;
  std::array<std::array<Sums, 2>, kHeight> sums{};
  for (int64_t at = 0; at < strip.depth; at += 2) {
    const auto* bytes = reinterpret_cast<const __m128i*>(strip.weights + at * kStrip);
    __builtin_prefetch(bytes + 128);
    const __m256i low = _mm256_cvtepi8_epi16(_mm_loadu_si128(bytes));
    const __m256i high = _mm256_cvtepi8_epi16(_mm_loadu_si128(bytes + 1));
    for (int row = 0; row < kHeight; ++row) {
      int32_t pair = 0;
      std::memcpy(&pair, strip.left + (first + row) * strip.depth + at, sizeof pair);
      sums[row][0] += reinterpret_cast<Sums>(_mm256_madd_epi16(_mm256_set1_epi32(pair), low));
      sums[row][1] += reinterpret_cast<Sums>(_mm256_madd_epi16(_mm256_set1_epi32(pair), high));
    }
  }
  for (int row = 0; row < kHeight; ++row) {
    const std::array<Sums, 2> own{sums[row][0], sums[row][1]};
    std::memcpy(strip.sums + (first + row) * strip.pitch, own.data(), 4 * strip.width);
  }
}
// NOLINTEND(portability-simd-intrinsics)

void multiplyOnAvx2(const Strip& strip) {
  int64_t row = 0;
  for (; row + 4 <= strip.rows; row += 4) multiplyRows<4>(strip, row);
  for (; row < strip.rows; ++row) multiplyRows<1>(strip, row);
}

void multiplyOnAnyProcessor(const Strip& strip) {
  for (int64_t row = 0; row < strip.rows; ++row) {
    for (int64_t column = 0; column < strip.width; ++column) {
      int32_t sum = 0;
      for (int64_t at = 0; at < strip.depth; ++at)
        sum += strip.left[row * strip.depth + at] *
               strip.weights[(at / 2 * kStrip + column) * 2 + at % 2];
      strip.sums[row * strip.pitch + column] = sum;
    }
  }
}

}  // namespace

ByteProduct::ByteProduct(const Tensor& weights, const Shape& shape, int64_t rows)
    : weights_(packed(weights, dense(shape, MemoryLayout::RowMajor, DType::I8),
                      {shape, typeOf(DType::I8), dnnl::memory::format_tag::BA16a16b2a})),
      rows_(rows),
      depth_(shape[0]),
      columns_(shape[1]) {}

void ByteProduct::operator()(const uint8_t* left, int32_t* sums) const {
  const int64_t depth = weights_->memory.get_desc().get_padded_dims()[0];
  std::vector<int16_t> wide(rows_ * depth);
  for (int64_t row = 0; row < rows_; ++row)
    std::copy_n(left + row * depth_, depth_, &wide[row * depth]);
  const auto* weights = static_cast<const int8_t*>(weights_->memory.get_data_handle());
  const auto multiply = mayUse(dnnl::cpu_isa::avx2) ? multiplyOnAvx2 : multiplyOnAnyProcessor;
#pragma omp parallel for
  for (int64_t first = 0; first < columns_; first += kStrip)
    multiply({weights + first * depth, wide.data(), rows_, depth, sums + first, columns_,
              std::min(kStrip, columns_ - first)});
}

}  // namespace irscope
