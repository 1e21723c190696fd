#pragma once

#include "core/compiler/passes/framework/pattern.h"

namespace irscope {

/// The one scale and zero point of a whole tensor.
struct TensorGrid {
  float scale = 1;
  int64_t zero = 0;
  DType dtype = DType::U8;

  bool operator==(const TensorGrid&) const = default;
  int64_t lowest() const {
    return isSignedInteger(dtype) ? -(int64_t{1} << (bitWidth(dtype) - 1)) : 0;
  }
  int64_t highest() const { return lowest() + (int64_t{1} << bitWidth(dtype)) - 1; }
  bool isOfBytes() const { return dtype == DType::U8 || dtype == DType::I8; }
};

/// Of a QuantizeLinear or a DequantizeLinear between f32 and integers, if it has one and that is
/// constant.
std::optional<TensorGrid> tensorGridOf(const NodeTable& table, const Node& quantiser);

/// Inside an edit: the scale and the zero point as constants.
std::pair<Value, Value> constantsOf(const Match& match, const TensorGrid& grid);

/// Writes QLinearAdd and its like as float ops between quantisers. The float op has the name of the
/// original. Convolutions and products stay unless `withLayers`.
Pattern spellOutScaledOp(bool withLayers);

}  // namespace irscope
