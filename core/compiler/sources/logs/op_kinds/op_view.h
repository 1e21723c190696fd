#pragma once

#include "core/compiler/ir/module.h"
#include "core/compiler/syntax/scanning.h"

namespace irscope::dumps {

using Integers = std::vector<int64_t>;

/// Reads a foreign op's attributes and constant operands, whatever form they take. Where there are
/// several names, the first that the op has counts.
struct OpView {
  Node& node;
  ModuleBuilder& nodes;
  Format format;

  std::string_view name() const { return lastComponent(node.op); }
  bool isHlo() const { return format == Format::Hlo || contains(node.op, "hlo."); }
  bool isTorch() const { return node.op.starts_with("torch.aten."); }
  bool isOnnx() const { return node.op.starts_with("onnx.") || node.op == "torch.operator"; }
  /// By a layout attribute, or by the dialect's convention.
  bool isChannelsLast() const;

  /// One integer counts as a list.
  std::optional<Integers> integers(Words names) const;
  std::optional<double> real(Words names) const;
  std::string text(Words names) const;

  /// Of an operand that is a constant, or a list of constants.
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
