#include <algorithm>
#include <array>
#include <functional>

#include "core/compiler/ops/products.h"

// Nearly all the time of the reference engine is spent here.

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace irscope {
namespace {

// A tile of sums stays in the sixteen registers of AVX2, and the panel of `b` that it reads in the
// first cache.
constexpr int64_t kRows = 4;
constexpr int64_t kLanes = 4;
constexpr int64_t kVectors = 3;
constexpr int64_t kColumns = kLanes * kVectors;
constexpr int64_t kDepth = 192;

using Vector = double __attribute__((vector_size(kLanes * sizeof(double))));
// Clang lowers the alignment only if the attribute is on the name.
using Lanes __attribute__((may_alias, aligned(8))) = Vector;

/// Adds to `width` columns of `c`.
FOR_EACH_VECTOR_WIDTH void multiplyTile(const double* a, int64_t pitchOfA, const double* panel,
                                        int64_t depth, double* c, int64_t pitch, int64_t width) {
  Lanes sums[kRows][kVectors] = {};
  const auto* lanes = reinterpret_cast<const Lanes*>(panel);
  for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 3
      for (int64_t i = 0; i < kVectors; ++i)
        sums[row][i] += a[row * pitchOfA + k] * lanes[kVectors * k + i];
    }
  }
#pragma GCC unroll 4
  for (int64_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 3
    for (int64_t i = 0; i < kVectors; ++i) {
      double* const to = c + row * pitch + i * kLanes;
      const Lanes sum = sums[row][i];
      if (width == kColumns) {
        *reinterpret_cast<Lanes*>(to) += sum;
        continue;
      }
      for (int64_t lane = 0; lane < std::min(kLanes, width - i * kLanes); ++lane)
        to[lane] += sum[lane];
    }
  }
}

FOR_EACH_VECTOR_WIDTH void addScaled(double* __restrict to, const double* __restrict from,
                                     double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

FOR_EACH_VECTOR_WIDTH void addScaled(double* __restrict to, const float* __restrict from,
                                     double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace

template <typename Factor>
void multiplyAdd(const double* a, const Factor* b, double* c, int64_t rows, int64_t depth,
                 int64_t columns, int64_t pitch) {
  const int64_t tiledRows = rows - rows % kRows;
  alignas(64) std::array<double, kDepth * kColumns> panel;
  for (int64_t top = 0; tiledRows > 0 && top < depth; top += kDepth) {
    const int64_t height = std::min(kDepth, depth - top);
    for (int64_t left = 0; left < columns; left += kColumns) {
      const int64_t width = std::min(kColumns, columns - left);
      if (width < kColumns) std::fill_n(panel.data(), height * kColumns, 0);
      for (int64_t k = 0; k < height; ++k) {
        const Factor* const from = b + (top + k) * columns + left;
        // A count that is known lets the copy be a few instructions.
        if (width == kColumns)
          std::transform(from, from + kColumns, &panel[k * kColumns], std::identity());
        else
          std::copy_n(from, width, &panel[k * kColumns]);
      }
      for (int64_t row = 0; row < tiledRows; row += kRows)
        multiplyTile(a + row * depth + top, depth, panel.data(), height, c + row * pitch + left,
                     pitch, width);
    }
  }
  for (int64_t row = tiledRows; row < rows; ++row)
    for (int64_t k = 0; k < depth; ++k)
      addScaled(c + row * pitch, b + k * columns, a[row * depth + k], columns);
}

template void multiplyAdd(const double*, const double*, double*, int64_t, int64_t, int64_t,
                          int64_t);
template void multiplyAdd(const double*, const float*, double*, int64_t, int64_t, int64_t, int64_t);

}  // namespace irscope
