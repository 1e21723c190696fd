#pragma once

#include <optional>

#include "core/compiler/ir/node.h"

namespace irscope::tflite {

/// What a quantised tensor's integers mean. It is kept in the attributes of the node that makes the
/// tensor: "scale" and "zero_point", and for its second result "scale_1".
struct Grid {
  /// A scalar, one for each index of `axis`, or one for each block of that axis.
  Tensor scale;
  /// In i32, shaped like the scales.
  Tensor zero;
  int64_t axis = 0;
  int64_t blockSize = 0;

  bool isPerTensor() const { return scale.rank() == 0; }

  void writeTo(Node& node, size_t result) const;
  static std::optional<Grid> of(const Node& node, size_t result);
};

}  // namespace irscope::tflite
