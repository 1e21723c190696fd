#pragma once

#include <string>

#include "core/runtime/tensors/saved_tensor.h"

namespace irscope {

/// Parses "[NAME=]SCALE[,ZERO]" into `format`. Throws an `Error` that shows the syntax.
void addQuantisation(SavedFormat& format, const std::string& text);

/// A saved tensor, made comparable with ours.
struct SavedReading {
  /// As it was saved, if there is a `fault`.
  Tensor tensor;
  DType savedType = DType::Unknown;
  /// "NHWC, scale 0.02 and zero point 128 fitted"; empty if it was taken as it is.
  std::string how;
  /// Why it cannot be compared, with what was expected.
  std::string fault;
  /// Of integers that stand for floats; else 0.
  double step = 0;
  /// The least and the greatest number that those can stand for.
  std::pair<double, double> range;
  /// Set if the scale was fitted.
  std::optional<Quantisation> fitted;
  /// Set if the tensor shows which layout it is in.
  std::optional<bool> channelsLast;
};

/// Of the layouts and types that fit, takes the one that comes closest to `ours`. Integers that
/// stand for floats are scaled by `known`, or else by the scale that fits best.
SavedReading readLike(const SavedTensor& saved, const Tensor& ours, const SavedFormat& format,
                      const std::optional<Quantisation>& known);

}  // namespace irscope
