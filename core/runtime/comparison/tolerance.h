#pragma once

#include <string>
#include <unordered_map>

#include "core/compiler/ir/module.h"

namespace irscope {

/// The coarsest arithmetic that went into a tensor. Finest first.
enum class Precision : uint8_t { Exact, Double, Single, Half, Quantised, Brain };

inline constexpr double kLargestHalf = 65504;

/// How far an output may be from the reference's before the difference matters. It has no say in
/// whether a node is at fault. The bounds are relative, so that tiny values pass no more easily
/// than large ones.
struct Tolerance {
  /// For any one element: a share of its own magnitude plus the tensor's RMS.
  double element = 0;
  /// For most of a channel: a share of each element's magnitude plus the channel's own RMS.
  double channel = 0;
  /// What rounding may leave in a channel that cancels to nothing: a share of the tensor's RMS.
  double noise = 0;
  /// What a quantised integer may be off by.
  double steps = 0;
  /// Of a tensor saved as integers. Elements may be off by it, unless a whole channel is zero.
  double step = 0;
};

Precision precisionOf(DType dtype);
Tolerance toleranceFor(Precision precision);
/// A user's own bound on each element, with the others in proportion.
Tolerance relativeTolerance(double relative);

/// Of each tensor of a typed model's entry function, by name. An f32 that was cast from an f16 is
/// no more exact than that was.
std::unordered_map<std::string, Precision> precisionsOf(const Module& module);

}  // namespace irscope
