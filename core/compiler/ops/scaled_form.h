#pragma once

#include "core/compiler/ir/node.h"

namespace irscope {

/// A QLinear op, or a QGemm, as a float op between quantisers. Among its operands, integers are
/// followed by their scale and their zero point.
struct ScaledForm {
  struct Operand {
    size_t place = 0;
    /// Along which it may have several scales.
    int64_t axis = 1;
  };

  /// Throws `Unsupported` for QLinearWhere.
  explicit ScaledForm(const Node& op);

  std::string_view plain;
  Attributes attributes;
  std::vector<Operand> operands;
  /// Its place, if it has one. It counts in the product of the two factors' steps.
  std::optional<size_t> bias;
  /// The place of the result's scale. A QGemm may leave that out, and then gives floats.
  size_t resultScale = 3;
};

/// The steps in which such a bias counts.
Tensor biasScalesOf(const Tensor& left, const Tensor& right);

}  // namespace irscope
