#include "core/compiler/ops/packed_columns.h"

#include <algorithm>

#include "core/compiler/ops/op_def.h"

namespace irscope {

PackedColumns::PackedColumns(const Attributes& attributes, Tensor packed, const Tensor& scales,
                             Tensor zeros)
    : depth(attributes.integer("K")),
      columns(attributes.integer("N")),
      bits(attributes.integer("bits", 4)),
      block(attributes.integer("block_size")),
      packed_(std::move(packed)),
      scales_(scales.castTo(DType::F32)),
      zeros_(std::move(zeros)) {
  const auto isSize = [](int64_t size) { return size > 0 && size < (1 << 24); };
  if (!isSize(block) || !isSize(depth) || !isSize(columns) || block % 8 != 0 ||
      (bits != 2 && bits != 4 && bits != 8) || packed_.dtype() != DType::U8)
    throw Unsupported("this form of MatMulNBits");
  blocks = (depth + block - 1) / block;
  const int64_t zeroCount = zeros_.dtype() == DType::U8 ? (blocks * bits + 7) / 8 : blocks;
  if (scales_.size() != columns * blocks || packed_.size() * 8 != columns * blocks * block * bits ||
      (zeros_ && zeros_.size() != columns * zeroCount))
    throw Unsupported("this form of MatMulNBits");
}

float PackedColumns::zeroOf(int64_t column, int64_t index) const {
  if (!zeros_) return static_cast<float>(1 << (bits - 1));
  if (zeros_.dtype() != DType::U8) return static_cast<float>(zeros_.at(column * blocks + index));
  return static_cast<float>(
      fieldOf(zeros_.as<uint8_t>().data() + column * ((blocks * bits + 7) / 8), index));
}

Tensor PackedColumns::reals() const {
  Tensor result(DType::F32, {columns, depth});
  float* value = result.mutableAs<float>().data();
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t index = 0; index < blocks; ++index) {
      const float scale = scaleOf(column, index);
      const float zero = zeroOf(column, index);
      for (int64_t row = index * block; row < std::min(depth, (index + 1) * block); ++row)
        *value++ = (static_cast<float>(integerAt(column, row)) - zero) * scale;
    }
  }
  return result;
}

}  // namespace irscope
