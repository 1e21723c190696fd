#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {

using Integers = std::vector<int64_t>;

std::string_view baseNameOf(std::string_view op, Format format);

/// Reads a foreign op's attributes and constant operands, whatever form they take. Where there are
/// several names, the first that the op has counts.
struct OpView {
  Node& node;
  ModuleBuilder& nodes;
  Format format;

  /// Without its dialect; of an ATen op that PyTorch printed, also without its overload.
  std::string_view name() const { return baseNameOf(node.op, format); }
  bool isHlo() const { return format == Format::Hlo || contains(node.op, "hlo."); }
  bool isOfPyTorch() const { return format == Format::Fx || format == Format::TorchScript; }
  /// Its options are arguments, in the order of ATen's signature.
  bool isTorch() const {
    return node.op.starts_with("torch.aten.") || (isOfPyTorch() && !isOnnx());
  }
  bool isOnnx() const { return startsWithAny(node.op, {"onnx.", "onnx::"}); }
  /// By a layout attribute, or by the dialect's convention.
  bool isChannelsLast() const;

  /// One integer counts as a list.
  std::optional<Integers> integers(Words names) const;
  std::optional<double> real(Words names) const;
  std::string text(Words names) const;

  size_t argumentCount() const;
  /// Of an operand that is a constant, or a list of constants. In FX, those are the attributes
  /// "arg1" and so on.
  std::optional<Integers> operandIntegers(size_t index) const;
  std::optional<double> operandReal(size_t index) const;
  std::optional<Dims> operandDims(size_t index) const;
  std::optional<Dims> resultDims() const;

  /// These do nothing without a value.
  void set(std::string_view key, std::optional<Integers> value);
  void setReal(std::string_view key, std::optional<double> value);
};

/// Reorders (before, after) pairs into ONNX's form of padding.
Integers beginsThenEnds(const Integers& pairs);

}  // namespace irscope::dumps
