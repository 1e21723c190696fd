#pragma once

#include "core/compiler/ir/attributes.h"

namespace irscope {

/// The weights of a MatMulNBits: for each column, blocks of packed integers, the low bits first.
class PackedColumns {
 public:
  /// Throws `Unsupported` if the tensors are not as the attributes say. `zeros` may be empty.
  PackedColumns(const Attributes& attributes, Tensor packed, const Tensor& scales, Tensor zeros);

  int64_t depth;
  int64_t columns;
  int64_t bits;
  int64_t block;
  /// In each column.
  int64_t blocks = 0;

  int highest() const { return (1 << bits) - 1; }
  const uint8_t* bytesOf(int64_t column) const {
    return packed_.as<uint8_t>().data() + column * blocks * block * bits / 8;
  }
  int integerAt(int64_t column, int64_t row) const { return fieldOf(bytesOf(column), row); }
  float scaleOf(int64_t column, int64_t index) const {
    return scales_.as<float>()[column * blocks + index];
  }
  std::span<const float> scales() const { return scales_.as<float>(); }
  float zeroOf(int64_t column, int64_t index) const;
  bool hasZeros() const { return static_cast<bool>(zeros_); }

  /// As f32[columns, depth].
  Tensor reals() const;

 private:
  int fieldOf(const uint8_t* bytes, int64_t index) const {
    return bytes[index * bits >> 3] >> (index * bits & 7) & highest();
  }

  Tensor packed_;
  Tensor scales_;
  Tensor zeros_;
};

}  // namespace irscope
