#include "core/compiler/sources/tflite/sparse.h"

#include <algorithm>
#include <cstring>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/sources/tflite/tensors.h"

namespace irscope::tflite {
namespace {

/// One loop of the nest in which the stored values are listed. It goes over an axis, or over the
/// inside of a block of one.
struct SparseLevel {
  bool isDense = true;
  int64_t size = 0;
  /// Otherwise: for each turn of the loops outside, where its indices start.
  Shape segments;
  Shape indices;
  /// How far one step goes in the dense tensor.
  int64_t stride = 0;
};

Shape indexList(const FlatTable& level, int tagField) {
  const FlatTable list = level.table(tagField + 1);
  const auto widened = [](const auto& numbers) { return Shape(numbers.begin(), numbers.end()); };
  const int tag = level.scalar<uint8_t>(tagField);
  return tag == 1   ? widened(list.numbers<int32_t>(0))
         : tag == 2 ? widened(list.numbers<uint16_t>(0))
                    : widened(list.numbers<uint8_t>(0));
}

std::vector<SparseLevel> levelsOf(const FlatTable& sparsity, const Shape& shape) {
  constexpr int kOrder = 0;
  constexpr int kBlockMap = 1;
  constexpr int kLevels = 2;
  constexpr int kFormat = 0;
  constexpr int kDenseSize = 1;
  constexpr int kSegmentsTag = 2;
  constexpr int kIndicesTag = 4;
  const std::vector<int32_t> order = sparsity.numbers<int32_t>(kOrder);
  const std::vector<int32_t> blocked = sparsity.numbers<int32_t>(kBlockMap);
  const std::vector<FlatTable> stored = sparsity.tables(kLevels);
  if (stored.size() != order.size() || order.size() != shape.size() + blocked.size() ||
      blocked.size() > shape.size())
    fail("its sparse form does not fit its shape");
  Shape strides = stridesOf(shape);
  std::vector<SparseLevel> levels(order.size());
  for (size_t i = order.size(); i-- > 0;) {
    SparseLevel& level = levels[i];
    level = {stored[i].scalar<uint8_t>(kFormat) == 0, stored[i].scalar<int32_t>(kDenseSize),
             indexList(stored[i], kSegmentsTag), indexList(stored[i], kIndicesTag)};
    const bool isInBlock = i >= shape.size();
    const int64_t axis =
        isInBlock ? entryAt<int32_t>(blocked, order[i] - std::ssize(shape), "the block") : order[i];
    level.stride = entryAt<int64_t>(strides, axis, "the axis");
    if (level.size < (level.isDense ? 1 : 0) || level.size > shape[axis] ||
        level.stride > elementCount(shape))
      fail("its sparse form does not fit its shape");
    if (isInBlock) strides[axis] *= level.size;
  }
  return levels;
}

struct Densifier {
  std::vector<SparseLevel> levels;
  std::string_view values;
  Tensor dense;
  /// Segments may overlap, and ask for any number of steps.
  int64_t stepsLeft = 64 * (dense.size() + 1);

  void fill(size_t depth, int64_t turn, int64_t offset) {
    const size_t width = bitWidth(dense.dtype()) / 8;
    if (offset < 0 || offset >= dense.size() || --stepsLeft < 0)
      fail("its sparse form does not fit its shape");
    if (depth == levels.size()) {
      if (values.size() < width) fail("its sparse form lacks values");
      std::memcpy(dense.mutableBytes() + offset * width, values.data(), width);
      return values.remove_prefix(width);
    }
    const SparseLevel& level = levels[depth];
    for (int64_t i = 0; level.isDense && i < level.size; ++i)
      fill(depth + 1, turn * level.size + i, offset + i * level.stride);
    if (level.isDense) return;
    const int64_t end = entryAt<int64_t>(level.segments, turn + 1, "the segment");
    for (int64_t i = level.segments[turn]; i < end; ++i)
      fill(depth + 1, i, offset + entryAt<int64_t>(level.indices, i, "the index") * level.stride);
  }
};

}  // namespace

Tensor densified(const FlatTable& sparsity, std::string_view values, DType dtype,
                 const Shape& shape) {
  if (bitWidth(dtype) < 8 || dtype == DType::Bool) fail("it is sparse, and of ", nameOf(dtype));
  Densifier densifier{levelsOf(sparsity, shape), values, Tensor(dtype, shape)};
  densifier.fill(0, 0, 0);
  return densifier.dense;
}

}  // namespace irscope::tflite
