#include <algorithm>
#include <array>

#include "core/compiler/ops/products.h"

// Nearly all the time of the reference engine is spent here.

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace irscope {
namespace {

// A tile of sums stays in registers, and the panel of `b` that it reads in the first cache.
constexpr int64_t kRows = 4;
constexpr int64_t kColumns = 16;
constexpr int64_t kDepth = 192;

using Lanes = double __attribute__((vector_size(kColumns / 2 * sizeof(double)), may_alias));
using Tile = std::array<std::array<double, kColumns>, kRows>;

FOR_EACH_VECTOR_WIDTH void multiplyTile(const double* a, int64_t pitch, const double* panel,
                                        int64_t depth, Tile& tile) {
  Lanes sums[kRows][2] = {};
  const auto* lanes = reinterpret_cast<const Lanes*>(panel);
  for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < kRows; ++row) {
      sums[row][0] += a[row * pitch + k] * lanes[2 * k];
      sums[row][1] += a[row * pitch + k] * lanes[2 * k + 1];
    }
  }
  __builtin_memcpy(tile.data(), sums, sizeof tile);
}

FOR_EACH_VECTOR_WIDTH void addScaled(double* __restrict to, const double* __restrict from,
                                     double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

}  // namespace

void multiplyAdd(const double* a, const double* b, double* c, int64_t rows, int64_t depth,
                 int64_t columns, int64_t pitch) {
  const int64_t tiledRows = rows - rows % kRows;
  alignas(sizeof(Lanes)) std::array<double, kDepth * kColumns> panel;
  Tile tile;
  for (int64_t top = 0; tiledRows > 0 && top < depth; top += kDepth) {
    const int64_t height = std::min(kDepth, depth - top);
    for (int64_t left = 0; left < columns; left += kColumns) {
      const int64_t width = std::min(kColumns, columns - left);
      if (width < kColumns) std::fill_n(panel.data(), height * kColumns, 0);
      for (int64_t k = 0; k < height; ++k)
        std::copy_n(b + (top + k) * columns + left, width, &panel[k * kColumns]);
      for (int64_t row = 0; row < tiledRows; row += kRows) {
        multiplyTile(a + row * depth + top, depth, panel.data(), height, tile);
        for (int64_t i = 0; i < kRows; ++i)
          addScaled(c + (row + i) * pitch + left, tile[i].data(), 1, width);
      }
    }
  }
  for (int64_t row = tiledRows; row < rows; ++row)
    for (int64_t k = 0; k < depth; ++k)
      addScaled(c + row * pitch, b + k * columns, a[row * depth + k], columns);
}

}  // namespace irscope
