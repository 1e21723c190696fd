#include "core/runtime/compiled/loops.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/compiler/codegen/jit.h"

namespace irscope {
namespace {

/// Below this, waking the other threads costs more than it gains.
constexpr int64_t kParallelElements = 16384;

/// One entry for each access.
using PerAccess = std::array<int64_t, kMaxAccesses>;

/// A rectangle of the two innermost loops. Offsets are in elements.
struct Tile {
  PerAccess offsets{};
  int64_t rows = 0;
  int64_t columns = 0;
};

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
};

/// Rows are numbered through all the loops but the innermost.
template <typename Work>
void visitTiles(const Iteration& iteration, Range rows, Range columns, const Work& work) {
  const size_t rowLoop = iteration.extents.size() - 2;
  const int64_t height = iteration.extents[rowLoop];
  for (int64_t row = rows.begin; row < rows.end;) {
    Tile tile{.rows = std::min(height - row % height, rows.end - row),
              .columns = columns.end - columns.begin};
    for (size_t a = 0; a < iteration.accesses.size(); ++a) {
      const Access& access = iteration.accesses[a];
      tile.offsets[a] = access.offset + columns.begin * access.strides.back();
      int64_t rest = row;
      for (size_t loop = rowLoop + 1; loop-- > 0; rest /= iteration.extents[loop]) {
        tile.offsets[a] += rest % iteration.extents[loop] * access.strides[loop];
      }
    }
    work(tile);
    row += tile.rows;
  }
}

template <typename Work>
void forEachTile(const Iteration& iteration, const Work& work) {
  const int64_t columns = iteration.extents.back();
  const int64_t rows = elementCount(iteration.extents) / columns;
  if (rows * columns < kParallelElements || omp_get_max_threads() == 1) {
    visitTiles(iteration, {0, rows}, {0, columns}, work);
    return;
  }
#pragma omp parallel
  {
    const int64_t thread = omp_get_thread_num();
    const int64_t threads = omp_get_num_threads();
    const auto share = [&](int64_t count) {
      return Range{count * thread / threads, count * (thread + 1) / threads};
    };
    if (rows >= 4 * threads) {
      visitTiles(iteration, share(rows), {0, columns}, work);
    } else {
      visitTiles(iteration, {0, rows}, share(columns), work);
    }
  }
}

/// Where the elements of a tile are.
template <typename T>
struct Plane {
  T* start;
  int64_t rowStride;
  int64_t columnStride;

  Plane(T* buffer, const Access& access, int64_t offset)
      : start(buffer + offset),
        rowStride(access.strides[access.strides.size() - 2]),
        columnStride(access.strides.back()) {}

  T& at(int64_t row, int64_t column) const {
    return start[row * rowStride + column * columnStride];
  }
};

/// Copies four rows by four columns, where the source runs along the rows and the target along the
/// columns.
void transposeBlock(const Plane<const uint32_t>& from, const Plane<uint32_t>& to, int64_t row,
                    int64_t column) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = uint32_t;
  const auto read = [&](int i) -> Four {
    return *reinterpret_cast<const Four*>(&from.at(row, column + i));
  };
  const auto write = [&](int i) -> Four& {
    return *reinterpret_cast<Four*>(&to.at(row + i, column));
  };
  const Four a = __builtin_shufflevector(read(0), read(1), 0, 4, 1, 5);
  const Four b = __builtin_shufflevector(read(2), read(3), 0, 4, 1, 5);
  const Four c = __builtin_shufflevector(read(0), read(1), 2, 6, 3, 7);
  const Four d = __builtin_shufflevector(read(2), read(3), 2, 6, 3, 7);
  write(0) = __builtin_shufflevector(a, b, 0, 1, 4, 5);
  write(1) = __builtin_shufflevector(a, b, 2, 3, 6, 7);
  write(2) = __builtin_shufflevector(c, d, 0, 1, 4, 5);
  write(3) = __builtin_shufflevector(c, d, 2, 3, 6, 7);
}

/// The planes come by value, so that the compiler knows that no write changes them.
template <typename T>
void transposeTile(Plane<const T> from, Plane<T> to, int64_t rows, int64_t columns) {
  // In bands, so that the lines that it writes stay in the cache until they are full.
  constexpr int64_t kBand = 64;
  for (int64_t first = 0; first < rows; first += kBand) {
    const int64_t end = std::min(first + kBand, rows);
    int64_t blockRows = first;
    int64_t blockColumns = 0;
    if constexpr (sizeof(T) == 4) {
      blockRows = first + (end - first) / 4 * 4;
      blockColumns = columns / 4 * 4;
      for (int64_t column = 0; column < blockColumns; column += 4) {
        for (int64_t row = first; row < blockRows; row += 4) transposeBlock(from, to, row, column);
      }
    }
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = column < blockColumns ? blockRows : first; row < end; ++row) {
        to.at(row, column) = from.at(row, column);
      }
    }
  }
}

template <typename T>
void copyTile(Plane<const T> from, Plane<T> to, int64_t rows, int64_t columns) {
  if (to.columnStride == 1 && from.columnStride > 1 && from.rowStride == 1) {
    transposeTile(from, to, rows, columns);
    return;
  }
  for (int64_t row = 0; row < rows; ++row) {
    if (from.columnStride == 1 && to.columnStride == 1) {
      std::memcpy(&to.at(row, 0), &from.at(row, 0), columns * sizeof(T));
      continue;
    }
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) to.at(row, column) = from.at(row, column);
  }
}

template <typename T>
void copyAs(const Iteration& iteration, const std::byte* source, std::byte* target) {
  forEachTile(iteration, [&](const Tile& tile) {
    copyTile<T>({reinterpret_cast<const T*>(source), iteration.accesses[0], tile.offsets[0]},
                {reinterpret_cast<T*>(target), iteration.accesses[1], tile.offsets[1]}, tile.rows,
                tile.columns);
  });
}

constexpr int64_t kSumWidth = 256;

/// Sums `count` rows of up to `kSumWidth` columns. In double, since there may be millions.
void sumColumns(const float* from, int64_t stride, int64_t count, std::span<float> to,
                double factor) {
  if (stride == 1) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; ++i) sum += from[i];
    to[0] = static_cast<float>(sum * factor);
    return;
  }
  std::array<double, kSumWidth> sums{};
  double* const sum = sums.data();
  const size_t width = to.size();
  for (int64_t row = 0; row < count; ++row) {
#pragma omp simd
    for (size_t i = 0; i < width; ++i) sum[i] += from[row * stride + i];
  }
  for (size_t i = 0; i < width; ++i) to[i] = static_cast<float>(sum[i] * factor);
}

void sumRows(const kernel::Sum& sum, const float* from, float* to) {
  const kernel::Rows rows = sum.rows;
  const double factor = sum.isMean ? 1.0 / rows.extent : 1.0;
#pragma omp parallel for collapse(2) if (rows.outer * rows.extent * rows.inner >= kParallelElements)
  for (int64_t outer = 0; outer < rows.outer; ++outer) {
    for (int64_t first = 0; first < rows.inner; first += kSumWidth) {
      const std::span part(to + outer * rows.inner + first,
                           std::min(kSumWidth, rows.inner - first));
      sumColumns(from + outer * rows.extent * rows.inner + first, rows.inner, rows.extent, part,
                 factor);
    }
  }
}

int64_t elementBytesOf(const PlannedBuffer& buffer) { return bitWidth(buffer.dtype) / 8; }

}  // namespace

void copyElements(const Iteration& iteration, int64_t elementBytes, const std::byte* source,
                  std::byte* target) {
  if (elementBytes == 1) copyAs<uint8_t>(iteration, source, target);
  if (elementBytes == 2) copyAs<uint16_t>(iteration, source, target);
  if (elementBytes == 4) copyAs<uint32_t>(iteration, source, target);
  if (elementBytes == 8) copyAs<uint64_t>(iteration, source, target);
}

Runnable prepareCopy(const KernelPlan& plan, const kernel::Copy& copy) {
  return {"copy", [&plan, &copy](Addresses addresses) {
            for (const kernel::Copy::Piece& piece : copy.pieces) {
              copyElements(piece.iteration, elementBytesOf(plan.buffers[piece.source]),
                           addresses[piece.source], addresses[piece.target]);
            }
          }};
}

Runnable prepareSum(const Kernel& kernel, const kernel::Sum& sum) {
  return {"sum", [&kernel, &sum](Addresses addresses) {
            sumRows(sum, reinterpret_cast<const float*>(addresses[kernel.inputs[0]]),
                    reinterpret_cast<float*>(addresses[kernel.outputs[0]]));
          }};
}

Runnable prepareLoop(const KernelPlan& plan, const Kernel& kernel, const LoopNest& nest) {
  std::vector<BufferId> buffers = kernel.inputs;
  buffers.push_back(kernel.outputs[0]);
  PerAccess elementBytes{};
  PerAccess rowStrides{};
  for (size_t a = 0; a < buffers.size(); ++a) {
    elementBytes[a] = elementBytesOf(plan.buffers[buffers[a]]);
    rowStrides[a] = nest.iteration.accesses[a].strides[nest.iteration.extents.size() - 2];
  }
  return {"loop", [=, &nest, function = compileLoop(nest.body)](Addresses addresses) {
            forEachTile(nest.iteration, [&](const Tile& tile) {
              std::array<std::byte*, kMaxAccesses> starts{};
              for (size_t a = 0; a < buffers.size(); ++a) {
                starts[a] = addresses[buffers[a]] + tile.offsets[a] * elementBytes[a];
              }
              function(starts.data(), rowStrides.data(), tile.rows, tile.columns);
            });
          }};
}

}  // namespace irscope
