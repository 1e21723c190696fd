#include "core/runtime/judge/quantisers.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/packed_columns.h"
#include "core/compiler/ops/scaled_form.h"

namespace irscope {
namespace {

constexpr double kSingleRounding = 0x1p-24;

Tensor applyGrid(std::string_view op, const Tensor& tensor, const Tensor& scale, const Tensor& zero,
                 const Attributes& attributes) {
  std::vector operands{tensor, scale};
  if (zero) operands.push_back(zero);
  return evaluate(makeOp(op, "grid", std::vector<Value>(operands.size()), attributes), operands)
      .at(0);
}

Tensor realsOf(const Tensor& integers, const Tensor& scale, const Tensor& zero, Grid grid) {
  grid.attributes.erase("output_dtype");
  return applyGrid("DequantizeLinear", integers, scale.castTo(DType::F64), zero, grid.attributes);
}

/// In steps. A weight at an end of its range may have been clipped by a step.
Tensor storageErrorOf(const Estimate& integers) {
  const DType dtype = integers.dtype;
  const double relative = unitRoundoff(dtype);
  const double least = relative > 0 ? underflowOf(dtype) : 0.5;
  const auto [lowest, highest] = rangeOf(dtype);
  return mapped(integers.value, [&](double q) {
    return (q == lowest || q == highest ? 2 : 1) * (least + (relative + 0x1p-22) * std::abs(q));
  });
}

Estimate quantiseAsWritten(const Estimate& real, const Grid& grid, DType dtype) {
  Attributes attributes = grid.attributes;
  attributes.set("output_dtype", static_cast<int64_t>(dtype));
  const auto quantised = [&](const Tensor& tensor) {
    return applyGrid("QuantizeLinear", tensor, grid.scale, grid.zero, attributes)
        .castTo(DType::F64);
  };
  // What is within the division's rounding of the middle between two steps may go either way.
  const double slack = 4 * std::max(unitRoundoff(grid.scale.dtype()), kSingleRounding);
  Estimate vague = real;
  vague.addError(mapped(real.value, [&](double x) { return slack * std::abs(x); }));
  Estimate result{quantised(real.value), {}, dtype, real.isStored};
  const auto reach = [&](double sign) {
    const auto end = [&](double x, double by) {
      return x + sign * (by < INFINITY ? by : INFINITY);
    };
    return distances(quantised(zipped(vague.value, vague.error, end)), result.value);
  };
  result.error = zipped(reach(1), reach(-1), [](double x, double y) { return std::max(x, y); });
  return result;
}

Estimate unpackedColumns(const Node& op, std::span<const Estimate> operands, Reading reading) {
  const auto given = [&](size_t i) { return i < operands.size() ? operands[i].value : Tensor(); };
  if (given(4)) throw Unsupported("this form of MatMulNBits");
  const PackedColumns packed(op.attributes, given(1), given(2), given(3));
  Estimate weights{transpose(packed.reals(), {1, 0}), {}, given(2).dtype(), true, true};
  if (reading != Reading::AsMeant) return weights;
  Tensor errors(DType::F64, {packed.columns, packed.depth});
  double* error = errors.mutableAs<double>().data();
  for (int64_t column = 0; column < packed.columns; ++column) {
    for (int64_t row = 0; row < packed.depth; ++row) {
      const int q = packed.integerAt(column, row);
      *error++ = std::abs(packed.scaleOf(column, row / packed.block)) *
                 (q == 0 || q == packed.highest() ? 1 : 0.5);
    }
  }
  weights.error = transpose(errors, {1, 0});
  return weights;
}

/// The `accuracy_level` of a MatMulNBits lets a kernel round its first operand: to f16 at 2, to
/// bf16 at 3, and at 4 to signed bytes, with a scale for each block.
Estimate withAllowedRounding(const Node& op, Estimate rows) {
  const int64_t level = op.attributes.integer("accuracy_level");
  const int64_t block = op.attributes.integer("block_size");
  if (level < 2 || block < 1 || !rows.isReal() || rows.value.rank() == 0) return rows;
  const double unit = level == 4 ? 1.0 / 254 : unitRoundoff(level == 2 ? DType::F16 : DType::BF16);
  Tensor errors = mapped(rows.value, [&](double x) { return unit * std::abs(x); });
  const int64_t depth = rows.value.shape().back();
  for (int64_t at = 0; level == 4 && at < errors.size();) {
    const auto own = errors.mutableAs<double>().subspan(at, std::min(block, depth - at % depth));
    std::ranges::fill(own, std::ranges::max(own));
    at += std::ssize(own);
  }
  rows.hasScatteredErrors |= !rows.error;
  rows.addError(errors);
  return rows;
}

/// Builds the plain form of one op.
class Lowering {
 public:
  Lowering(const Node& op, std::span<const Estimate> operands, Reading reading)
      : op_(op), operands_(operands), reading_(reading) {}

  PlainOp run() {
    if (hasTrait(op_, Trait::TakesScales)) return scaled();
    return op_.op == "MatMulNBits" ? blockwise() : unscaled();
  }

 private:
  Estimate operand(size_t i) const { return i < operands_.size() ? operands_[i] : Estimate{}; }
  Grid gridAt(size_t i, int64_t axis = 1) const {
    return {operand(i).value, operand(i + 1).value, {{"axis", axis}}};
  }

  void add(size_t place, Estimate estimate) {
    plain_.places.push_back(place);
    plain_.operands.push_back(std::move(estimate));
  }
  void add(size_t place, const Grid& grid) {
    const Estimate integers = operand(place);
    add(place, integers.value && grid.scale ? dequantise(integers, grid, reading_) : Estimate{});
  }

  void addBias(size_t place) {
    const Tensor left = operand(1).value;
    const auto timesLeft = [&](double scale) { return scale * left.at(0); };
    const Tensor right = operand(4).value;
    add(place,
        Grid{left && right ? mapped(right, timesLeft) : Tensor(), {}, {{"axis", int64_t{-1}}}});
  }

  PlainOp finish(std::string_view kind, Attributes attributes) {
    plain_.op =
        makeOp(kind, op_.name, std::vector<Value>(plain_.operands.size()), std::move(attributes));
    if (plain_.op.def == nullptr) throw Unsupported(op_.op);
    return std::move(plain_);
  }

  void quantiseBy(size_t place, DType fallback) {
    if (!op_.operand(place)) return;
    plain_.grid = gridAt(place);
    plain_.dtype = plain_.grid->zero ? plain_.grid->zero.dtype() : fallback;
  }

  PlainOp blockwise() {
    add(0, withAllowedRounding(op_, operand(0)));
    add(1, operand(1).value && operand(2).value ? unpackedColumns(op_, operands_, reading_)
                                                : Estimate{});
    if (op_.operand(5)) add(5, operand(5));
    return finish("MatMul", {});
  }

  PlainOp unscaled() {
    const bool isConv = familyOf(op_) == Family::Convolution;
    for (const size_t i : {0, 1}) {
      const int64_t axis = isConv ? 1 - static_cast<int64_t>(i) : static_cast<int64_t>(i) - 2;
      add(i, Grid{Tensor::scalar(DType::F32, 1), operand(i + 2).value, {{"axis", axis}}});
    }
    return finish(isConv ? "Conv" : "MatMul", op_.attributes);
  }

  PlainOp scaled() {
    const ScaledForm form(op_);
    for (const auto& [place, axis] : form.operands) add(place, gridAt(place + 1, axis));
    if (form.bias) addBias(*form.bias);
    quantiseBy(form.resultScale, operand(form.operands.at(0).place).dtype);
    return finish(form.plain, form.attributes);
  }

  const Node& op_;
  std::span<const Estimate> operands_;
  Reading reading_;
  PlainOp plain_;
};

}  // namespace

std::pair<double, double> rangeOf(DType dtype) {
  if (isLowBitFloat(dtype)) {
    const double largest = encodeLowBit(dtype, {}, std::array{1e30}).at(0);
    return {-largest, largest};
  }
  const double count = std::ldexp(1, bitWidth(dtype));
  const double lowest = isSignedInteger(dtype) ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

Estimate withStorageError(Estimate constant, DType device) {
  if (!constant.isStored || constant.error || !constant.isReal()) return constant;
  const DType dtype = isNarrow(constant.dtype) ? constant.dtype : device;
  if (isNarrow(dtype)) {
    const double unit = unitRoundoff(dtype);
    const double least = 2 * underflowOf(dtype);
    constant.error = mapped(constant.value, [&](double x) {
      // Converters clamp what f16 cannot hold to its largest value, or to 10,000.
      const bool isClamp = dtype == DType::F16 && (std::abs(x) >= 65504 || std::abs(x) == 1e4);
      return isClamp ? INFINITY : unit * std::abs(x) + least;
    });
  } else if (isInteger(dtype)) {
    const double halfStep = largestMagnitude(constant.value) / 254;
    constant.error = mapped(constant.value, [&](double) { return halfStep; });
  }
  return constant;
}

Estimate dequantise(const Estimate& integers, const Grid& grid, Reading reading) {
  Estimate real{realsOf(integers.value, grid.scale, grid.zero, grid),
                {},
                grid.scale.dtype(),
                integers.isStored,
                integers.isStored || integers.hasScatteredErrors};
  const bool isVague = reading == Reading::AsMeant && integers.isStored;
  Estimate steps = integers;
  if (isVague) steps.addError(storageErrorOf(integers));
  if (steps.error) real.error = realsOf(steps.error, magnitudesOf(grid.scale), {}, grid);
  return real;
}

Estimate quantise(const Estimate& real, const Grid& grid, DType dtype, Reading reading,
                  Clipping clipping) {
  if (reading == Reading::AsWritten) return quantiseAsWritten(real, grid, dtype);
  const Tensor nothing(DType::F64, real.value.shape());
  const Tensor scales = realsOf(mapped(nothing, [](double) { return 1; }), grid.scale, {}, grid);
  const Tensor offsets = realsOf(nothing, grid.scale, grid.zero, grid);
  const Tensor steps = zipped(zipped(real.value, offsets, std::minus()), scales, std::divides());

  const auto [lowest, highest] = rangeOf(dtype);
  Estimate result{steps, {}, dtype};
  if (clipping != Clipping::None)
    result.value = mapped(steps, [&](double q) { return std::clamp(q, lowest, highest); });
  if (real.error) {
    result.error =
        zipped(real.error, scales, [](double by, double step) { return std::abs(by / step); });
  }
  // Adding the zero point costs a tiny number its digits, even in f64.
  result.addError(mapped(steps, [](double q) { return 0x1p-50 * std::abs(q); }));
  if (clipping == Clipping::Optional) result.addError(distances(result.value, steps));
  return result;
}

std::vector<Estimate> quantiseDynamically(const Estimate& real, Reading reading) {
  Node op = makeOp("DynamicQuantizeLinear", "integers", {Value{}});
  op.results = {{"integers"}, {"scale"}, {"zero"}};
  const std::vector<Tensor> results = evaluate(op, std::array{real.value});
  const Grid grid{results[1], results[2]};

  // An error in the largest element moves the whole grid.
  Estimate vague = real;
  const double drift = real.error ? largestMagnitude(real.error) : 0;
  if (reading == Reading::AsWritten)
    vague.addError(mapped(real.value, [&](double) { return 2 * drift; }));
  Estimate scale = Estimate::exactly(grid.scale);
  scale.error =
      mapped(grid.scale, [&](double step) { return 4 * kSingleRounding * step + drift / 128; });
  return {quantise(vague, grid, DType::U8, reading, Clipping::None), scale,
          Estimate::exactly(grid.zero)};
}

bool isQuantisedOp(const Node& op) { return hasTrait(op, Trait::OnIntegers); }

std::optional<Node> turnedChannelsFirst(const Node& op) {
  if (isChannelsLastOp(op)) return channelsFirstForm(op);
  if (!isQuantisedOp(op) || !takesChannelsLast(op)) return std::nullopt;
  Node turned = op;
  turned.attributes.erase("channels_last");
  return turned;
}

PlainOp plainFormOf(const Node& op, std::span<const Estimate> operands, Reading reading) {
  return isQuantisedOp(op) ? Lowering(op, operands, reading).run() : asItIs(op, operands);
}

PlainOp asItIs(const Node& op, std::span<const Estimate> operands) {
  PlainOp plain{op, {operands.begin(), operands.end()}};
  for (size_t i = 0; i < operands.size(); ++i) plain.places.push_back(i);
  return plain;
}

}  // namespace irscope
