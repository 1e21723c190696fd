#include "core/runtime/compiled/loops.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/compiler/codegen/llvm/jit.h"
#include "core/compiler/ops/indexing.h"
#include "core/support/error.h"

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
  if (columns.begin == columns.end) return;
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

/// A thread's part of `count`, cut at multiples of `unit`.
Range shareOf(int64_t count, int64_t unit) {
  const int64_t units = (count + unit - 1) / unit;
  const auto cut = [&](int64_t thread) {
    return std::min(count, units * thread / omp_get_num_threads() * unit);
  };
  return {cut(omp_get_thread_num()), cut(omp_get_thread_num() + 1)};
}

/// A reduced loop stays whole.
template <typename Work>
void forEachTile(const LoopNest& nest, const Work& work) {
  constexpr int64_t kVector = 16;
  const Shape& extents = nest.iteration.extents;
  const int64_t columns = extents.back();
  const int64_t rows = elementCount(extents) / columns;
  const int64_t threads = omp_get_max_threads();
  if (rows * columns < kParallelElements || threads == 1) {
    visitTiles(nest.iteration, {0, rows}, {0, columns}, work);
    return;
  }
  const int64_t band = nest.body.reducedLoop == ReducedLoop::Rows ? extents.rbegin()[1] : 1;
  const bool sharesRows = nest.body.reducedLoop == ReducedLoop::Columns ||
                          rows / band >= std::min(4 * threads, columns / kVector);
#pragma omp parallel
  visitTiles(nest.iteration, sharesRows ? shareOf(rows, band) : Range{0, rows},
             sharesRows ? Range{0, columns} : shareOf(columns, kVector), work);
}

class CompiledNest {
 public:
  explicit CompiledNest(BoundNest bound)
      : bound_(std::move(bound)), function_(compileLoop(bound_.nest.body)) {
    const std::vector<Access>& accesses = bound_.nest.iteration.accesses;
    for (size_t a = 0; a < accesses.size(); ++a) {
      elementBytes_[a] = bitWidth(bound_.nest.body.streams[a].dtype) / 8;
      strides_[a] = accesses[a].strides.rbegin()[1];
      strides_[accesses.size() + a] = accesses[a].strides.back();
    }
  }

  void run(Addresses addresses) const {
    forEachTile(bound_.nest, [&](const Tile& tile) {
      std::array<std::byte*, kMaxAccesses> starts{};
      for (size_t a = 0; a < bound_.buffers.size(); ++a) {
        starts[a] = addresses[bound_.buffers[a]] + tile.offsets[a] * elementBytes_[a];
      }
      function_(starts.data(), strides_.data(), tile.rows, tile.columns);
    });
  }

 private:
  BoundNest bound_;
  LoopFunction function_;
  PerAccess elementBytes_{};
  std::array<int64_t, 2 * kMaxAccesses> strides_{};
};

/// Not aligned: weights come as they lie in their file.
template <typename Index>
int64_t indexAt(const std::byte* indices, int64_t position) {
  Index index = 0;
  std::memcpy(&index, indices + position * sizeof(Index), sizeof(Index));
  return index;
}

template <typename Index>
void gatherSlices(const KernelPlan& plan, const Kernel& kernel, const kernel::Gather& gather,
                  Addresses addresses) {
  const int64_t count = elementCount(plan.buffers[kernel.inputs[1]].shape);
  const int64_t bytes = gather.inner * bitWidth(plan.buffers[kernel.inputs[0]].dtype) / 8;
  const std::byte* source = addresses[kernel.inputs[0]];
  std::byte* target = addresses[kernel.outputs[0]];
  for (int64_t outer = 0; outer < gather.outer; ++outer, source += gather.extent * bytes) {
    for (int64_t i = 0; i < count; ++i, target += bytes) {
      const int64_t index = indexAt<Index>(addresses[kernel.inputs[1]], i);
      std::memcpy(target, source + normalizeIndex(index, gather.extent) * bytes, bytes);
    }
  }
}

}  // namespace

Runnable prepareLoops(std::string implementation, std::vector<BoundNest> nests) {
  std::vector<CompiledNest> compiled;
  compiled.reserve(nests.size());
  for (BoundNest& nest : nests) compiled.emplace_back(std::move(nest));
  return {std::move(implementation), [compiled = std::move(compiled)](Addresses addresses) {
            for (const CompiledNest& nest : compiled) nest.run(addresses);
          }};
}

Runnable prepareGather(const KernelPlan& plan, const Kernel& kernel, const kernel::Gather& gather) {
  const bool isWide = plan.buffers[kernel.inputs[1]].dtype == DType::I64;
  const auto run = isWide ? gatherSlices<int64_t> : gatherSlices<int32_t>;
  return {"gather", [run, &plan, &kernel, &gather](Addresses addresses) {
            try {
              run(plan, kernel, gather, addresses);
            } catch (const Error& error) {
              fail(describe(*kernel.op), ": ", error.what());
            }
          }};
}

}  // namespace irscope
