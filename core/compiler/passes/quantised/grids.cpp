#include "core/compiler/passes/quantised/grids.h"

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/scaled_form.h"

namespace irscope {
namespace {

Value realsOf(const Match& match, std::string_view suffix, std::vector<Value> operands,
              int64_t axis) {
  std::erase(operands, Value());
  const Tensor* scale = match.rewriter().constant(operands[1]);
  return match.op("DequantizeLinear", suffix, operands,
                  scale && scale->size() > 1 ? Attributes{{"axis", axis}} : Attributes());
}

Value spellOut(const Match& match, const ScaledForm& form) {
  const Node& op = match.root();
  const Rewriter& ir = match.rewriter();
  std::vector<Value> operands;
  operands.reserve(form.operands.size() + 1);
  for (const auto& [place, axis] : form.operands)
    operands.push_back(realsOf(match, cat("/dequantise", place),
                               {op.operand(place), op.operand(place + 1), op.operand(place + 2)},
                               axis));
  if (form.bias) {
    const Value scales = match.constant(
        "/bias_scale", biasScalesOf(*ir.constant(op.operand(1)), *ir.constant(op.operand(4))));
    operands.push_back(realsOf(match, "/bias", {op.operand(*form.bias), scales}, -1));
  }
  const Value result = match.op(form.plain, "", operands, form.attributes);
  if (!op.operand(form.resultScale)) return result;
  const Value zero = op.operand(form.resultScale + 1);
  return match.op(
      "QuantizeLinear", "/quantise",
      {result, op.operand(form.resultScale),
       zero ? zero : match.constant("/zero", Tensor::scalar(op.results[0].type.dtype, 0))});
}

bool canBeSpelledOut(const Match& match, bool withLayers) {
  const Node& op = match.root();
  if (!op.def || !hasTrait(op, Trait::TakesScales) || takesChannelsLast(op)) return false;
  const std::string_view plain = op.def->layer.plain;
  if (plain != "Conv" && plain != "MatMul" && plain != "Gemm") return plain != "Where";
  const Tensor* left = match.rewriter().constant(op.operand(1));
  return (withLayers || plain == "Gemm") && left && left->size() == 1 &&
         match.rewriter().constant(op.operand(4));
}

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
  return {"spell-out-scaled-op", "", [withLayers](const Match& match) {
            return canBeSpelledOut(match, withLayers) &&
                   match.replace({}, [&] { return spellOut(match, ScaledForm(match.root())); });
          }};
}

}  // namespace irscope
