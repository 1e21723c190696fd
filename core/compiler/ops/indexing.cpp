#include "core/compiler/ops/indexing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/compiler/ops/infer_context.h"
#include "core/support/error.h"

namespace irscope {
namespace {

template <size_t Width>
void copyRow(std::byte* to, const std::byte* from, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * Width, from + i * stride * static_cast<int64_t>(Width), Width);
}

auto rowCopierFor(int64_t width) {
  return width == 1 ? copyRow<1> : width == 2 ? copyRow<2> : width == 4 ? copyRow<4> : copyRow<8>;
}

}  // namespace

Shape stridesOf(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

int64_t extentOf(const Shape& shape, size_t begin, size_t end) {
  int64_t extent = 1;
  for (size_t axis = begin; axis < std::min(end, shape.size()); ++axis) extent *= shape[axis];
  return extent;
}

Shape axesBetween(int64_t first, int64_t end) {
  Shape axes(std::max(end, first) - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Lines::Lines(const Shape& shape, size_t axis)
    : count(shape[axis] == 0 ? 0 : elementCount(shape) / shape[axis]),
      length(shape[axis]),
      stride(extentOf(shape, axis + 1)) {}

std::vector<int64_t> orderKeys(const Tensor& tensor) {
  if (!isFloat(tensor.dtype())) {
    std::vector<int64_t> keys = tensor.toInts();
    for (int64_t& key : keys) key ^= tensor.dtype() == DType::U64 ? INT64_MIN : 0;
    return keys;
  }
  std::vector<int64_t> keys(tensor.size());
  std::ranges::transform(tensor.toDoubles(), keys.begin(), [](double value) {
    const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
    return std::isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude;
  });
  return keys;
}

bool advance(Shape& index, const Shape& shape) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Tensor stridedCopy(const Tensor& source, const Shape& shape, const Shape& strides, int64_t offset) {
  Tensor result(source.dtype(), shape);
  if (result.size() == 0) return result;
  const int64_t width = bitWidth(source.dtype()) / 8;
  const int64_t rowLength = shape.empty() ? 1 : shape.back();
  const auto copy = rowCopierFor(width);
  Shape row(shape.empty() ? 0 : shape.size() - 1);
  std::byte* to = result.mutableBytes();
  do {
    int64_t start = offset;
    for (size_t axis = 0; axis < row.size(); ++axis) start += row[axis] * strides[axis];
    copy(to, source.bytes() + start * width, rowLength, shape.empty() ? 0 : strides.back());
    to += rowLength * width;
  } while (advance(row, shape));
  return result;
}

Tensor broadcastTo(const Tensor& source, const Shape& shape) {
  if (source.shape() == shape) return source;
  const Shape own = stridesOf(source.shape());
  Shape strides(shape.size(), 0);
  bool fits = own.size() <= shape.size();
  for (size_t back = 1; fits && back <= own.size(); ++back) {
    const int64_t extent = source.shape()[own.size() - back];
    fits = extent == 1 || extent == shape[shape.size() - back];
    if (extent != 1) strides[shape.size() - back] = own[own.size() - back];
  }
  if (!fits) fail(toString(source.shape()), " does not broadcast to ", toString(shape));
  return stridedCopy(source, shape, strides);
}

Tensor transpose(const Tensor& source, const std::vector<int64_t>& permutation) {
  const Shape own = stridesOf(source.shape());
  Shape shape;
  Shape strides;
  for (const int64_t axis : permutation) {
    shape.push_back(source.shape()[axis]);
    strides.push_back(own[axis]);
  }
  return stridedCopy(source, shape, strides);
}

Tensor take(const Tensor& source, size_t axis, std::span<const int64_t> indices,
            const Tensor& fill) {
  Shape shape = source.shape();
  const int64_t extent = std::exchange(shape[axis], std::ssize(indices));
  Tensor result(source.dtype(), shape);
  if (result.size() == 0) return result;
  const int64_t width = bitWidth(source.dtype()) / 8;
  const int64_t length = extentOf(shape, axis + 1);
  const Tensor filler = fill ? fill.castTo(source.dtype()) : Tensor(source.dtype(), {});
  std::byte* to = result.mutableBytes();
  for (int64_t outer = 0, count = extentOf(shape, 0, axis); outer < count; ++outer) {
    for (const int64_t index : indices) {
      if (index < 0)
        rowCopierFor(width)(to, filler.bytes(), length, 0);
      else
        std::memcpy(to, source.bytes() + (outer * extent + index) * length * width, length * width);
      to += length * width;
    }
  }
  return result;
}

Tensor joinAlong(const std::vector<Tensor>& parts, int64_t axis, Joint joint) {
  const size_t along = normalizeAxis(axis, parts[0].rank() + (joint == Joint::NewAxis ? 1 : 0));
  const auto across = [&](const Tensor& part) {
    Shape shape = part.shape();
    if (joint == Joint::NewAxis) shape.insert(shape.begin() + along, 0);
    shape[along] = 0;
    return shape;
  };
  Shape shape = across(parts[0]);
  for (const Tensor& part : parts) {
    if (part.dtype() != parts[0].dtype() || part.rank() != parts[0].rank() ||
        across(part) != across(parts[0]))
      fail("it cannot join ", typeText(parts[0]), " and ", typeText(part));
    shape[along] += joint == Joint::NewAxis ? 1 : part.shape()[along];
  }
  const int64_t rows = elementCount(shape) == 0 ? 0 : extentOf(shape, 0, along);
  // A loop that collects its results joins each to all those before.
  constexpr size_t kWorthExtending = 1 << 20;
  const bool extends = rows == 1 && parts.size() == 2 &&
                       parts[0].byteSize() > std::max(kWorthExtending, parts[1].byteSize());
  Tensor result = extends ? parts[0].extended(shape) : Tensor(parts[0].dtype(), shape);
  std::byte* to = result.mutableBytes() + (extends ? parts[0].byteSize() : 0);
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor& part : std::span(parts).subspan(extends ? 1 : 0)) {
      const size_t length = part.byteSize() / rows;
      to = std::copy_n(part.bytes() + row * length, length, to);
    }
  }
  return result;
}

int64_t normalizeIndex(int64_t index, int64_t extent) {
  if (index < -extent || index >= extent)
    fail("the index ", index, " is out of range for an axis of size ", extent);
  return index < 0 ? index + extent : index;
}

}  // namespace irscope
