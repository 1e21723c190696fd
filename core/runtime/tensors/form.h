#pragma once

#include <optional>
#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// An integer `q` stands for `(q - zero) * scale`.
struct Quantisation {
  double scale = 1;
  double zero = 0;

  bool operator==(const Quantisation&) const = default;
};

/// How a run holds a tensor, where that is not as plain numbers in the model's own layout.
struct Form {
  bool channelsLast = false;
  std::optional<Quantisation> quantisation;
  /// If not 0, it is in blocks (see ops/channel_blocks.h), and has so many real channels.
  int64_t blockedChannels = 0;
  /// It is NCHW, and the model's own layout is NHWC.
  bool channelsFirst = false;
  /// If set, its elements are in the right order, but it is to be read in this shape. Only the
  /// reference's tensors have it, which are never encoded.
  std::optional<Shape> shape;

  Form layout() const {
    return {channelsLast, std::nullopt, blockedChannels, channelsFirst, shape};
  }

  bool operator==(const Form&) const = default;
};

/// What a tensor in that form stands for.
Tensor decode(const Tensor& tensor, const Form& form);
/// The reverse, ending in `dtype`.
Tensor encode(const Tensor& plain, const Form& form, DType dtype);

/// The elements of a sequence's tensors, one after the other: the form that it is compared in.
Tensor flattened(const std::vector<Tensor>& sequence);

/// NCHW gives NHWC, and likewise at any rank from 3.
Shape channelsLastShape(Shape shape);

}  // namespace irscope
