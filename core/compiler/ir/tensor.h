#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/ir/dtype.h"

namespace irscope {

using Shape = std::vector<int64_t>;

/// Throws an `Error` on a negative extent or an overflow.
int64_t elementCount(const Shape& shape);
/// "[1,3,224,224]".
std::string toString(const Shape& shape);

/// A dense row-major array. Copies share the bytes, which only their creator may write to.
class Tensor {
 public:
  /// No tensor: an optional operand that was left out, or weights that could not be read.
  Tensor() = default;
  /// Zero-filled and aligned to 64 bytes. Throws an `Error` if it does not fit in memory.
  Tensor(DType dtype, Shape shape);
  /// Views `data`, which `owner` keeps alive. Without an owner, the caller does.
  Tensor(DType dtype, Shape shape, const void* data, const std::shared_ptr<const void>& owner);

  /// Each value is converted to `dtype`, floats rounding to nearest even.
  static Tensor fromDoubles(DType dtype, Shape shape, std::span<const double> values);
  static Tensor fromInts(DType dtype, Shape shape, std::span<const int64_t> values);
  /// A one-dimensional i64 tensor.
  static Tensor ofInts(const std::vector<int64_t>& values);
  static Tensor scalar(DType dtype, double value);

  explicit operator bool() const { return dtype_ != DType::Unknown; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return std::ssize(shape_); }
  int64_t size() const { return size_; }
  size_t byteSize() const;

  const std::byte* bytes() const { return data_.get(); }
  std::string_view byteView() const { return {reinterpret_cast<const char*>(bytes()), byteSize()}; }
  std::byte* mutableBytes() { return const_cast<std::byte*>(data_.get()); }

  template <typename T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes()), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<T> mutableAs() {
    return {reinterpret_cast<T*>(mutableBytes()), static_cast<size_t>(size_)};
  }

  /// Conversions for any numeric dtype; others throw an `Error`.
  double at(int64_t index) const;
  std::vector<double> toDoubles() const;
  std::vector<int64_t> toInts() const;
  Tensor castTo(DType dtype) const;

  /// The same bytes under another shape of the same size.
  Tensor reshaped(Shape shape) const;
  Tensor clone() const;
  /// A larger tensor that starts with these bytes; the rest is the caller's to write. A chain of
  /// such calls takes linear time, as each takes the room that the one before has left.
  Tensor extended(Shape shape) const;

  /// The same dtype, shape and bits.
  bool operator==(const Tensor& other) const;

 private:
  DType dtype_ = DType::Unknown;
  Shape shape_;
  int64_t size_ = 0;
  std::shared_ptr<const std::byte> data_;
};

/// True for whatever holds no floats.
bool isAllFinite(const Tensor& tensor);
bool holdsNan(const Tensor& tensor);

/// "f32[1,3]".
std::string typeText(const Tensor& tensor);

}  // namespace irscope
