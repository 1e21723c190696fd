#include "core/compiler/ir/tensor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ir/narrow_float.h"
#include "core/platform/memory.h"
#include "core/support/error.h"

namespace irscope {
namespace {

constexpr size_t kAlignment = 64;

/// Owns a block whose first `used` bytes belong to some tensor.
struct SpareRoom {
  Tensor all;
  std::shared_ptr<std::atomic<size_t>> used;

  void operator()(const std::byte* /*bytes*/) { all = {}; }
};

/// A byte of a bool tensor: files hold values other than 0 and 1, which a `bool` must not.
struct Flag {
  uint8_t byte;

  explicit Flag(double value) : byte(value != 0) {}
  explicit operator double() const { return byte != 0; }
};

template <typename Visitor>
void withElementType(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::F32:
      return visit(std::type_identity<float>());
    case DType::F64:
      return visit(std::type_identity<double>());
    case DType::F16:
      return visit(std::type_identity<Float16>());
    case DType::BF16:
      return visit(std::type_identity<BFloat16>());
    case DType::I8:
      return visit(std::type_identity<int8_t>());
    case DType::I16:
      return visit(std::type_identity<int16_t>());
    case DType::I32:
      return visit(std::type_identity<int32_t>());
    case DType::I64:
      return visit(std::type_identity<int64_t>());
    case DType::U8:
      return visit(std::type_identity<uint8_t>());
    case DType::U16:
      return visit(std::type_identity<uint16_t>());
    case DType::U32:
      return visit(std::type_identity<uint32_t>());
    case DType::U64:
      return visit(std::type_identity<uint64_t>());
    case DType::Bool:
      return visit(std::type_identity<Flag>());
    default:
      fail("cannot read the elements of a ", nameOf(dtype), " tensor");
  }
}

/// Truncates. Out of range and NaN give the lowest value, as x86 does; C++ leaves them undefined.
int64_t truncate(double value) {
  return std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN;
}

template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_same_v<To, uint64_t> && std::is_floating_point_v<From>)
    if (value >= 0x1p63 && value < 0x1p64) return static_cast<To>(value);
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>)
    return static_cast<To>(truncate(static_cast<double>(value)));
  else if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>)
    return static_cast<To>(value);
  else
    return static_cast<To>(static_cast<double>(value));
}

template <typename To>
std::vector<To> readAll(const Tensor& tensor) {
  std::vector<To> values(tensor.size());
  if (isLowBit(tensor.dtype())) {
    for (int64_t i = 0; i < tensor.size(); ++i) values[i] = convert<To>(lowBitAt(tensor, i));
    return values;
  }
  withElementType(tensor.dtype(), [&]<typename T>(std::type_identity<T>) {
    std::transform(tensor.as<T>().begin(), tensor.as<T>().end(), values.begin(),
                   [](T value) { return convert<To>(value); });
  });
  return values;
}

template <typename From>
Tensor writeAll(DType dtype, Shape shape, std::span<const From> values) {
  Tensor tensor(dtype, std::move(shape));
  if (tensor.size() != std::ssize(values))
    fail(values.size(), " values do not fill the shape ", toString(tensor.shape()));
  if (isLowBit(dtype))
    return encodeLowBit(dtype, tensor.shape(), std::vector<double>(values.begin(), values.end()));
  withElementType(dtype, [&]<typename T>(std::type_identity<T>) {
    std::transform(values.begin(), values.end(), tensor.mutableAs<T>().begin(),
                   [](From value) { return convert<T>(value); });
  });
  return tensor;
}

/// Without a copy in between, as weights are large.
template <typename To>
Tensor convertAll(const Tensor& source, DType dtype) {
  Tensor tensor(dtype, source.shape());
  withElementType(source.dtype(), [&]<typename T>(std::type_identity<T>) {
    std::ranges::transform(source.as<T>(), tensor.mutableAs<To>().begin(),
                           [](T value) { return convert<To>(value); });
  });
  return tensor;
}

}  // namespace

int64_t elementCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) fail("the shape ", toString(shape), " has a negative extent");
    // The margin keeps the size in bits from overflowing too. An empty axis excuses none of the
    // others, whose product is still a stride.
    if (__builtin_mul_overflow(count, std::max<int64_t>(extent, 1), &count) ||
        count > INT64_MAX / 256)
      fail("the shape ", toString(shape), " is too large");
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string toString(const Shape& shape) { return cat('[', join(shape, ","), ']'); }

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(elementCount(shape_)) {
  // calloc leaves the pages of a large block untouched until they are written.
  size_t room = byteSize() + kAlignment;
  void* block = std::calloc(room, 1);
  if (!block)
    fail("a ", nameOf(dtype), toString(shape_), " tensor (",
         irscope::byteSize(static_cast<int64_t>(byteSize())), ") does not fit in memory");
  preferHugePages(block, room);
  const std::shared_ptr<void> owner(block, [](void* memory) { std::free(memory); });
  data_ = {owner, static_cast<std::byte*>(std::align(kAlignment, byteSize(), block, room))};
}

Tensor::Tensor(DType dtype, Shape shape, const void* data, const std::shared_ptr<const void>& owner)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(elementCount(shape_)),
      data_(owner, static_cast<const std::byte*>(data)) {}

Tensor Tensor::fromDoubles(DType dtype, Shape shape, std::span<const double> values) {
  return writeAll(dtype, std::move(shape), values);
}

Tensor Tensor::fromInts(DType dtype, Shape shape, std::span<const int64_t> values) {
  return writeAll(dtype, std::move(shape), values);
}

Tensor Tensor::ofInts(const std::vector<int64_t>& values) {
  return fromInts(DType::I64, {std::ssize(values)}, values);
}

Tensor Tensor::scalar(DType dtype, double value) { return fromDoubles(dtype, {}, {&value, 1}); }

size_t Tensor::byteSize() const { return (size_ * bitWidth(dtype_) + 7) / 8; }

double Tensor::at(int64_t index) const {
  if (index < 0 || index >= size_) fail("a tensor ", toString(shape_), " has no element ", index);
  if (isLowBit(dtype_)) return lowBitAt(*this, index);
  double value = 0;
  withElementType(
      dtype_, [&]<typename T>(std::type_identity<T>) { value = convert<double>(as<T>()[index]); });
  return value;
}

std::vector<double> Tensor::toDoubles() const { return readAll<double>(*this); }

std::vector<int64_t> Tensor::toInts() const { return readAll<int64_t>(*this); }

Tensor Tensor::castTo(DType dtype) const {
  if (dtype == dtype_) return *this;
  if (isFloat(dtype_) && dtype == DType::F64) return convertAll<double>(*this, dtype);
  if (isFloat(dtype_) && dtype == DType::F32) return convertAll<float>(*this, dtype);
  if (isFloat(dtype_) && dtype == DType::F16) return convertAll<Float16>(*this, dtype);
  const bool viaDoubles =
      isFloat(dtype_) || isLowBit(dtype_) || (dtype_ == DType::U64 && isFloat(dtype));
  return viaDoubles ? fromDoubles(dtype, shape_, toDoubles()) : fromInts(dtype, shape_, toInts());
}

Tensor Tensor::reshaped(Shape shape) const {
  if (elementCount(shape) != size_)
    fail("cannot reshape ", toString(shape_), " to ", toString(shape));
  Tensor view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Tensor Tensor::clone() const {
  Tensor copy(dtype_, shape_);
  std::copy_n(bytes(), byteSize(), copy.mutableBytes());
  return copy;
}

Tensor Tensor::extended(Shape shape) const {
  const size_t wanted = (elementCount(shape) * bitWidth(dtype_) + 7) / 8;
  const SpareRoom* spare = std::get_deleter<SpareRoom>(data_);
  size_t used = byteSize();
  if (spare && bytes() == spare->all.bytes() && wanted <= spare->all.byteSize() &&
      spare->used->compare_exchange_strong(used, wanted))
    return {dtype_, std::move(shape), bytes(), data_};
  // Pages that are never written cost nothing.
  Tensor all(DType::U8, {static_cast<int64_t>(2 * wanted)});
  std::copy_n(bytes(), byteSize(), all.mutableBytes());
  const std::shared_ptr<const std::byte> owner(
      all.bytes(), SpareRoom{all, std::make_shared<std::atomic<size_t>>(wanted)});
  return {dtype_, std::move(shape), all.bytes(), owner};
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         (bytes() == other.bytes() || size_ == 0 ||
          std::memcmp(bytes(), other.bytes(), byteSize()) == 0);
}

bool holdsNan(const Tensor& tensor) {
  return !isAllFinite(tensor) &&
         std::ranges::any_of(tensor.toDoubles(), [](double value) { return std::isnan(value); });
}

bool isAllFinite(const Tensor& tensor) {
  const auto isFinite = [](auto value) { return std::isfinite(value); };
  if (tensor.dtype() == DType::F32) return std::ranges::all_of(tensor.as<float>(), isFinite);
  return !isFloat(tensor.dtype()) || std::ranges::all_of(tensor.toDoubles(), isFinite);
}

std::string typeText(const Tensor& tensor) {
  return cat(nameOf(tensor.dtype()), toString(tensor.shape()));
}

}  // namespace irscope
