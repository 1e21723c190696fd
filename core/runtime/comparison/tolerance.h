#pragma once

#include <string>
#include <unordered_map>

#include "core/compiler/ir/module.h"

namespace irscope {

/// The coarsest arithmetic that went into a tensor. Finest first.
enum class Precision : uint8_t { Exact, Double, Single, Half, Quantised, Brain };

/// How far two correct computations of a tensor may differ. The bounds are relative, so that tiny
/// values pass no more easily than large ones.
struct Tolerance {
  /// For any one element: a share of its own magnitude plus the tensor's RMS.
  double element = 0;
  /// For most of a channel: a share of each element's magnitude plus the channel's own RMS.
  double channel = 0;
  /// What rounding may leave in a channel that cancels to nothing: a share of the tensor's RMS.
  double noise = 0;
  /// What a quantised integer may be off by anyway.
  double steps = 0;
  /// The relative error of the whole tensor up to which single elements may go beyond `element`.
  double whole = 0;
  /// What any element may be off by anyway. Mostly 0: see `Accuracy` and `mayCancel`.
  double absolute = 0;
  /// The step of a quantised dump. Elements may be off by it, unless a whole channel is zero.
  double step = 0;
};

/// What can be expected of a tensor, given how it was computed.
struct Accuracy {
  Precision precision = Precision::Exact;
  /// It holds results of Sigmoid. Other runtimes get those right only to the last places of 1: ONNX
  /// Runtime gives 0 or 6e-8 for anything in between.
  bool isProbability = false;
};

/// Two units in the last place of an f32 1.
inline constexpr double kProbabilityError = 0x1p-22;

/// Whether the op's result can be nothing but the rounding errors of its operands, as the mean of
/// normalised values is. It then has to be judged on their scale.
bool mayCancel(const Node& op);

Precision precisionOf(DType dtype);
Tolerance toleranceFor(Precision precision);
/// A user's own bound on each element, with the others in proportion.
Tolerance relativeTolerance(double relative);

/// Of each tensor of a model's entry function, by name. An f32 that was cast from an f16 is no more
/// exact than that was.
std::unordered_map<std::string, Accuracy> accuraciesOf(const ModulePtr& module);

}  // namespace irscope
