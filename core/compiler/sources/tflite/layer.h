#pragma once

#include "core/compiler/sources/conversion/dialect.h"
#include "core/compiler/sources/conversion/phrases.h"
#include "core/compiler/sources/tflite/grid.h"

namespace irscope::tflite {

/// One of LiteRT's ops while it is converted. It hides two things from a conversion.
///
/// Quantisation: operands come as reals, and the result is quantised again.
///
/// Layout: our image ops are NCHW, so each leaves a Transpose back to NHWC behind it. An op that
/// is *turned* reads past that Transpose and works in NCHW too, and only those at the borders stay.
class Layer {
 public:
  explicit Layer(Draft& draft) : d(draft) {}

  Draft& d;

  const Attributes& options() const { return d.attributes(); }
  size_t operandCount() const { return d.root().operands.size(); }
  bool has(size_t operand) const { return static_cast<bool>(d.root().operand(operand)); }
  /// As it is held. Throws an `Error` if it is left out.
  Value stored(size_t operand) const;
  /// As i64.
  Value indices(size_t operand) const { return phrases::cast(d, stored(operand), DType::I64); }
  /// One constant integer.
  int64_t setting(size_t operand, std::string_view what) const;
  bool isComplex(size_t operand) const { return d.isComplexInFile(operand); }
  std::optional<Grid> gridOf(size_t operand) const;
  std::optional<Grid> resultGrid(size_t result = 0) const;
  DType resultType(size_t result = 0) const;

  void turn() { isTurned_ = true; }
  /// If one of these operands is at hand in NCHW.
  void turnIfFree(size_t first = 0, size_t count = 1);
  bool isTurned() const { return isTurned_; }
  /// Where an axis of an operand is in what `real` gives.
  int64_t axis(size_t operand, int64_t axis) const;

  Value real(size_t operand);
  /// For an op whose kernel copies integers whatever their scale.
  Value copied(size_t operand);
  /// In any order of axes, however the op is turned.
  Value permuted(size_t operand, const Shape& permutation);
  /// No value if there is none. It is in steps of the two factors' scales, whatever the file says.
  Value bias(size_t operand, size_t input, size_t weights);
  /// Whether the kernel quantises its float input as it runs, to multiply it with integer weights.
  bool isHybrid(size_t input, size_t weights) const;
  /// Does that to each index of the first axis.
  Value quantisedAsItRuns(Value x, bool isAsymmetric);
  Value onGrid(Value x, const Grid& grid, DType dtype);

  /// Applies the fused activation and the result's grid, and turns back what has four axes.
  void finish(Value x, size_t result = 0);
  void finishAsItIs(Value x, size_t result = 0);

 private:
  Value read(size_t operand, const std::optional<Grid>& grid, Shape permutation);
  Value readTurned(size_t operand, const std::optional<Grid>& grid);
  Value constantPermuted(Value stored, const Shape& permutation);
  Value dequantised(Value integers, const Grid& grid);
  Value quantised(Value x, const Grid& grid, DType dtype);

  bool isTurned_ = false;
};

/// `convert` takes a `Layer&`.
template <typename Convert>
OpConversion asLayer(std::string name, std::string_view mainKind, const Convert& convert,
                     MacsRule macs = nullptr) {
  return {std::move(name), mainKind,
          [convert = std::decay_t<Convert>(convert)](Draft& draft) {
            Layer layer(draft);
            convert(layer);
          },
          macs};
}

}  // namespace irscope::tflite
