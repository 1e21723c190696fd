#include "core/compiler/codegen/iteration.h"

#include <algorithm>

namespace irscope {

Shape stridesOf(const Shape& shape, MemoryLayout layout) {
  const bool channelsLast = layout == MemoryLayout::ChannelsLast && shape.size() > 2;
  Shape strides(shape.size(), 1);
  int64_t stride = channelsLast ? shape[1] : 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (channelsLast && axis == 1) continue;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool layoutsCoincide(const Shape& shape) {
  return shape.size() <= 2 || shape[1] == 1 ||
         std::all_of(shape.begin() + 2, shape.end(), [](int64_t extent) { return extent == 1; });
}

Shape alignedTo(size_t rank, const Shape& shape) {
  Shape aligned = shape;
  if (rank > shape.size()) aligned.insert(aligned.begin(), rank - shape.size(), 1);
  return aligned;
}

Shape broadcastStrides(const Shape& shape, MemoryLayout layout) {
  Shape strides = stridesOf(shape, layout);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

Iteration simplified(const Iteration& iteration) {
  std::vector<size_t> order;
  for (size_t loop = 0; loop < iteration.extents.size(); ++loop) {
    if (iteration.extents[loop] != 1) order.push_back(loop);
  }
  const Shape& written = iteration.accesses.back().strides;
  std::ranges::sort(order, [&](size_t a, size_t b) { return written[a] > written[b]; });

  Iteration result{.accesses = iteration.accesses};
  for (Access& access : result.accesses) access.strides.clear();
  for (size_t i = 0; i < order.size(); ++i) {
    const int64_t extent = iteration.extents[order[i]];
    const bool merges = i > 0 && std::ranges::all_of(iteration.accesses, [&](const Access& access) {
                          return access.strides[order[i - 1]] == access.strides[order[i]] * extent;
                        });
    if (!merges) result.extents.push_back(1);
    result.extents.back() *= extent;
    for (size_t a = 0; a < result.accesses.size(); ++a) {
      result.accesses[a].strides.resize(result.extents.size());
      result.accesses[a].strides.back() = iteration.accesses[a].strides[order[i]];
    }
  }
  result.extents = alignedTo(2, result.extents);
  for (Access& access : result.accesses) access.strides = alignedTo(2, access.strides);
  return result;
}

Iteration reordering(const Shape& shape, MemoryLayout from, MemoryLayout to) {
  return simplified({shape, {{0, stridesOf(shape, from)}, {0, stridesOf(shape, to)}}});
}

}  // namespace irscope
