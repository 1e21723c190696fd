#include "core/compiler/passes/quantised/grids.h"

#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// Each quantised operand is followed by its scale and its zero point.
class ScaledOp {
 public:
  explicit ScaledOp(const Match& match)
      : match_(match), op_(match.root()), layer_(descriptionOf(op_).layer) {}

  bool isLayer() const { return layer_.bias || layer_.plain == "MatMul"; }

  bool canBeSpelledOut() const {
    if (takesChannelsLast(op_) || layer_.plain == "Where" || layer_.plain == "ReduceMean")
      return false;
    if (layer_.plain == "Softmax" && op_.attributes.integer("opset") < 13 && !isOfLastAxis())
      return false;
    const Tensor* left = match_.rewriter().constant(op_.operand(1));
    return !isLayer() || (left && left->size() == 1 && match_.rewriter().constant(op_.operand(4)));
  }

  Value spellOut() const {
    Attributes attributes = op_.attributes;
    attributes.erase("channels_last");
    attributes.erase("opset");
    if (layer_.plain == "Gemm") attributes.set("beta", attributes.real("alpha", 1));
    const bool isBinary = isLayer() || layer_.plain == "Add" || layer_.plain == "Mul";
    std::vector<Value> operands;
    size_t grid = layer_.plain == "Gemm" ? 7 : isBinary ? 6 : 3;
    if (layer_.plain == "Concat") {
      for (size_t part = 2; part < op_.operands.size(); part += 3)
        operands.push_back(reals(part, 1));
      grid = 0;
    } else {
      operands.push_back(reals(0, 1));
      const bool isByRow = layer_.plain == "Conv" || attributes.integer("transB") != 0;
      if (isBinary) operands.push_back(reals(3, isByRow ? 0 : -1));
      if (layer_.bias && op_.operand(*layer_.bias)) operands.push_back(bias());
    }
    const Value result = match_.op(layer_.plain, "", operands, attributes);
    if (!op_.operand(grid)) return result;
    const DType dtype = op_.results[0].type.dtype;
    return match_.op("QuantizeLinear", "/quantise",
                     {result, op_.operand(grid),
                      op_.operand(grid + 1) ? op_.operand(grid + 1)
                                            : match_.constant("/zero", Tensor::scalar(dtype, 0))});
  }

 private:
  bool isOfLastAxis() const {
    const Dims* dims = match_.dims(op_.operand(0));
    const int64_t axis = op_.attributes.integer("axis", -1);
    return axis == -1 || (dims && axis + 1 == std::ssize(*dims));
  }

  Value reals(size_t place, int64_t axis) const {
    std::vector operands{op_.operand(place), op_.operand(place + 1)};
    if (op_.operand(place + 2)) operands.push_back(op_.operand(place + 2));
    const Tensor* scale = match_.rewriter().constant(operands[1]);
    return match_.op("DequantizeLinear", cat("/dequantise", place), operands,
                     scale && scale->size() > 1 ? Attributes{{"axis", axis}} : Attributes());
  }

  /// It counts in the product of the two factors' steps.
  Value bias() const {
    const Tensor& right = *match_.rewriter().constant(op_.operand(4));
    std::vector<double> steps = right.toDoubles();
    for (double& step : steps) step *= match_.rewriter().constant(op_.operand(1))->at(0);
    return match_.op(
        "DequantizeLinear", "/bias",
        {op_.operand(layer_.bias.value()),
         match_.constant("/bias_scale", Tensor::fromDoubles(DType::F32, right.shape(), steps))},
        right.size() > 1 ? Attributes{{"axis", int64_t{0}}} : Attributes());
  }

  const Match& match_;
  const Node& op_;
  const LayerForm& layer_;
};

}  // namespace

std::optional<TensorGrid> tensorGridOf(const NodeTable& table, const Node& quantiser) {
  const bool quantises = quantiser.is("QuantizeLinear");
  if (!quantises && !quantiser.is("DequantizeLinear")) return std::nullopt;
  const Tensor* scale = table.constant(quantiser.operand(1));
  const Tensor* zero = table.constant(quantiser.operand(2));
  const DType integers = table.type(quantises ? quantiser.result() : quantiser.operand(0)).dtype;
  const DType reals = table.type(quantises ? quantiser.operand(0) : quantiser.result()).dtype;
  if (!scale || scale->size() != 1 || scale->dtype() != DType::F32 || !(scale->at(0) > 0) ||
      reals != DType::F32 || !isInteger(integers) || bitWidth(integers) < 8 ||
      bitWidth(integers) > 32 || (quantiser.operand(2) && (!zero || zero->size() != 1)))
    return std::nullopt;
  return TensorGrid{static_cast<float>(scale->at(0)), zero ? zero->toInts()[0] : 0, integers};
}

std::pair<Value, Value> constantsOf(const Match& match, const TensorGrid& grid) {
  const Value scale = match.constant("/scale", Tensor::scalar(DType::F32, grid.scale));
  return {scale,
          match.constant("/zero", Tensor::scalar(grid.dtype, static_cast<double>(grid.zero)))};
}

Pattern spellOutScaledOp(bool withLayers) {
  return {
      "spell-out-scaled-op", "", [withLayers](const Match& match) {
        if (!match.root().def || !hasTrait(match.root(), Trait::TakesScales)) return false;
        const ScaledOp op(match);
        if ((op.isLayer() && !withLayers && match.root().def->evaluate) || !op.canBeSpelledOut())
          return false;
        return match.replace({}, [&] { return op.spellOut(); });
      }};
}

}  // namespace irscope
