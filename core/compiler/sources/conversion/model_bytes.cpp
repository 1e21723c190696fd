#include "core/compiler/sources/conversion/model_bytes.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/platform/files.h"
#include "core/support/encodings.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// In a double, which no shape overflows.
double bytesFor(DType dtype, const Shape& shape) {
  return std::ceil(static_cast<double>(elementCount(shape)) * bitWidth(dtype) / 8);
}

}  // namespace

ModelBytes ModelBytes::open(const std::string& path) {
  const auto file = MappedFile::open(path);
  if (!isGzip(file->bytes())) return {file->bytes(), file};
  return holding(blaming(path, [&] { return gunzip(file->bytes()); }));
}

ModelBytes ModelBytes::holding(std::string bytes) {
  const auto held = std::make_shared<const std::string>(std::move(bytes));
  return {*held, held};
}

Tensor ModelBytes::tensorOn(std::string_view data, DType dtype, Shape shape) const {
  const double needed = bytesFor(dtype, shape);
  if (needed > static_cast<double>(data.size()))
    fail(nameOf(dtype), toString(shape), " needs ", fixed(needed, 0), " bytes, and it has ",
         data.size());
  const size_t alignment = std::clamp(bitWidth(dtype) / 8, 1, 8);
  if (dtype != DType::Bool && reinterpret_cast<uintptr_t>(data.data()) % alignment == 0 &&
      needed > 0)
    return {dtype, std::move(shape), data.data(), owner};
  Tensor copy(dtype, std::move(shape));
  if (needed > 0) std::memcpy(copy.mutableBytes(), data.data(), copy.byteSize());
  if (dtype == DType::Bool)
    for (uint8_t& truth : copy.mutableAs<uint8_t>()) truth = truth != 0 ? 1 : 0;
  return copy;
}

void ExpansionBudget::spend(DType dtype, const Shape& shape) {
  const double bytes = bytesFor(dtype, shape);
  if (bytes > static_cast<double>(left_))
    fail("the tensors that have to be written out take over ", byteSize(kMaxExpandedBytes));
  left_ -= static_cast<int64_t>(bytes);
}

}  // namespace irscope
