#pragma once

#include "core/runtime/judge/estimate.h"

namespace irscope {

/// How ops are evaluated.
enum class Reading : uint8_t {
  /// With the roundings that the model asks for. This is what an engine has to compute.
  AsWritten,
  /// Without lower precisions and quantisers' steps, and with each constant as vague as its
  /// storage. This is what two forms of one model have in common.
  AsMeant,
};

/// What the range of a quantiser is meant for.
enum class Clipping : uint8_t {
  None,
  Optional,  ///< it may stand in for a Relu, or only be narrow
  Certain,   ///< the other model clips there too
};

/// The scale and the zero point of a quantised tensor, with the attributes that spread them over
/// it.
struct Grid {
  Tensor scale;
  Tensor zero;
  Attributes attributes;
};

/// The least and the greatest value of a quantised type.
std::pair<double, double> rangeOf(DType dtype);

/// A constant stands for any number that its type would have stored so, or else `device`'s type.
Estimate withStorageError(Estimate constant, DType device = DType::Unknown);

Estimate dequantise(const Estimate& integers, const Grid& grid, Reading reading);
/// As meant, it does not round.
Estimate quantise(const Estimate& real, const Grid& grid, DType dtype, Reading reading,
                  Clipping clipping);
/// The three results of DynamicQuantizeLinear.
std::vector<Estimate> quantiseDynamically(const Estimate& real, Reading reading);

/// The float op that a quantised one stands for, such as a Conv for a QLinearConv.
struct PlainOp {
  Node op;
  /// Dequantised; empty where they were not given.
  std::vector<Estimate> operands;
  /// For each of those, its place among the quantised op's.
  std::vector<size_t> places;
  /// What quantises the result, if anything.
  std::optional<Grid> grid;
  DType dtype = DType::Unknown;
};

/// For an NHWC op of ours, or a quantised one with `channels_last`: the same op on NCHW. Else
/// empty.
std::optional<Node> turnedChannelsFirst(const Node& op);

/// Any other op stands for itself. Operands without a value stay so.
PlainOp plainFormOf(const Node& op, std::span<const Estimate> operands, Reading reading);
PlainOp asItIs(const Node& op, std::span<const Estimate> operands);
/// Whether `plainFormOf` gives another op.
bool isQuantisedOp(const Node& op);

}  // namespace irscope
