#pragma once

#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

enum class MemoryLayout : uint8_t {
  RowMajor,
  ChannelsLast,  ///< axis 1 varies fastest: NHWC under the shape NCHW
};

/// In elements, by axis of `shape`.
Shape stridesOf(const Shape& shape, MemoryLayout layout);
/// Whether both layouts put the elements of this shape in the same order.
bool layoutsCoincide(const Shape& shape);
/// `shape` with ones in front, as broadcasting aligns it.
Shape alignedTo(size_t rank, const Shape& shape);
/// As `stridesOf`, but 0 along the axes of extent 1.
Shape broadcastStrides(const Shape& shape, MemoryLayout layout);

/// Where a loop nest finds an element: `offset` plus each loop's index times its stride.
struct Access {
  int64_t offset = 0;
  Shape strides;
};

/// Nested loops, outermost first, and the buffers that they walk. The last access is the write.
struct Iteration {
  Shape extents;
  std::vector<Access> accesses;
};

inline constexpr size_t kMaxAccesses = 16;

/// The same work in as few loops as can be, but at least two, writing in order of address.
Iteration simplified(const Iteration& iteration);

/// The simplified copy of a whole buffer into another layout.
Iteration reordering(const Shape& shape, MemoryLayout from, MemoryLayout to);

}  // namespace irscope
