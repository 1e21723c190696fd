#include "core/compiler/codegen/lower_scalar.h"

#include <algorithm>
#include <map>
#include <numbers>

#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/traits.h"

namespace irscope {
namespace {

/// A term that knows its body, so that the rules below read as formulas.
struct Expr {
  LoopBody* body;
  Term term;
};

Expr literal(Expr beside, double value) {
  return {beside.body, append(*beside.body, {.constant = static_cast<float>(value)})};
}

template <typename... Rest>
Expr apply(ScalarOp op, Expr first, Rest... rest) {
  return {first.body, append(*first.body, {op, {first.term, rest.term...}})};
}

Expr operator+(Expr a, Expr b) { return apply(ScalarOp::Add, a, b); }
Expr operator-(Expr a, Expr b) { return apply(ScalarOp::Sub, a, b); }
Expr operator*(Expr a, Expr b) { return apply(ScalarOp::Mul, a, b); }
Expr operator/(Expr a, Expr b) { return apply(ScalarOp::Div, a, b); }
Expr operator+(Expr a, double b) { return a + literal(a, b); }
Expr operator*(Expr a, double b) { return a * literal(a, b); }

Expr isZero(Expr x) { return apply(ScalarOp::Equal, x, literal(x, 0)); }
Expr sigmoid(Expr x) { return literal(x, 1) / (apply(ScalarOp::Exp, apply(ScalarOp::Neg, x)) + 1); }

Expr belowZero(Expr x, Expr then) {
  return apply(ScalarOp::Select, apply(ScalarOp::Less, x, literal(x, 0)), then, x);
}

Expr hardSigmoid(Expr x, double alpha, double beta) {
  const Expr raised = apply(ScalarOp::Max, x * alpha + beta, literal(x, 0));
  return apply(ScalarOp::Min, raised, literal(x, 1));
}

/// One op with its operands.
struct Call {
  LoopBody& body;
  const Node& op;
  const Terms& operands;
  DType result;

  bool has(size_t index) const { return index < operands.size() && operands[index]; }
  Expr operator[](size_t index) const { return {&body, *operands[index]}; }
  double real(std::string_view name, double fallback) const {
    return op.attributes.real(name, fallback);
  }
};

using Lowered = std::optional<Expr>;

template <ScalarOp kOp>
Lowered unary(const Call& c) {
  return apply(kOp, c[0]);
}

template <ScalarOp kOp>
Lowered chained(const Call& c) {
  Expr result = c[0];
  for (size_t i = 1; c.has(i); ++i) result = apply(kOp, result, c[i]);
  return result;
}

template <ScalarOp kOp>
Lowered swapped(const Call& c) {
  return apply(kOp, c[1], c[0]);
}

Lowered clip(const Call& c) {
  const Expr raised = c.has(1) ? apply(ScalarOp::Max, c[0], c[1]) : c[0];
  return c.has(2) ? apply(ScalarOp::Min, raised, c[2]) : raised;
}

Lowered power(const Call& c) {
  const Instruction exponent = c.body.instructions[c[1].term];
  if (exponent.op != ScalarOp::Constant) return std::nullopt;
  if (exponent.constant == 1) return c[0];
  if (exponent.constant == 2) return c[0] * c[0];
  if (exponent.constant == 3) return c[0] * c[0] * c[0];
  return std::nullopt;
}

Lowered gelu(const Call& c) {
  const Expr x = c[0];
  if (c.op.attributes.text("approximate") != "tanh") {
    return x * 0.5 * (apply(ScalarOp::Erf, x * (1 / std::numbers::sqrt2)) + 1);
  }
  const Expr inner = (x + x * x * x * 0.044715) * (std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return x * 0.5 * (apply(ScalarOp::Tanh, inner) + 1);
}

Lowered cast(const Call& c) { return c.result == DType::Bool ? isZero(isZero(c[0])) : c[0]; }

Lowered dequantize(const Call& c) {
  if (c.op.attributes.integer("block_size") != 0) return std::nullopt;
  return (c.has(2) ? c[0] - c[2] : c[0]) * c[1];
}

/// NaN gives the lowest value.
Lowered quantize(const Call& c) {
  if (c.op.attributes.integer("block_size") != 0) return std::nullopt;
  const Expr rounded = apply(ScalarOp::Round, c[0] / c[1]);
  const Expr shifted = c.has(2) ? rounded + c[2] : rounded;
  const Expr lowest = literal(c[0], c.result == DType::I8 ? -128 : 0);
  const Expr highest = literal(c[0], c.result == DType::I8 ? 127 : 255);
  const Expr raised =
      apply(ScalarOp::Select, apply(ScalarOp::Less, lowest, shifted), shifted, lowest);
  return apply(ScalarOp::Select, apply(ScalarOp::Less, raised, highest), raised, highest);
}

Expr belowPeak(Expr x) { return x - apply(ScalarOp::ReduceMax, x); }

Lowered softmax(const Call& c) {
  const Expr weight = apply(ScalarOp::Exp, belowPeak(c[0]));
  return weight / apply(ScalarOp::ReduceSum, weight);
}

Lowered logSoftmax(const Call& c) {
  const Expr x = belowPeak(c[0]);
  return x - apply(ScalarOp::Log, apply(ScalarOp::ReduceSum, apply(ScalarOp::Exp, x)));
}

Expr unitScaled(const Call& c, Expr x) {
  const Expr meanSquare = apply(ScalarOp::ReduceMean, x * x) + c.real("epsilon", 1e-5);
  return x * (literal(x, 1) / apply(ScalarOp::Sqrt, meanSquare)) * c[1];
}

Lowered standardize(const Call& c) {
  const Expr scaled = unitScaled(c, c[0] - apply(ScalarOp::ReduceMean, c[0]));
  return c.has(2) ? scaled + c[2] : scaled;
}

Lowered batchNormalization(const Call& c) {
  if (c.op.attributes.integer("training_mode") != 0) return std::nullopt;
  return (c[0] - c[3]) * (c[1] / apply(ScalarOp::Sqrt, c[4] + c.real("epsilon", 1e-5))) + c[2];
}

using Rule = Lowered (*)(const Call&);

using Rules = std::map<std::string_view, Rule>;

const Rules& reductionRules() {
  using enum ScalarOp;
  static const Rules table{
      {"GlobalAveragePool", unary<ReduceMean>},
      {"GlobalMaxPool", unary<ReduceMax>},
      {"InstanceNormalization", standardize},
      {"LayerNormalization", standardize},
      {"LogSoftmax", logSoftmax},
      {"ReduceL1", [](const Call& c) -> Lowered { return apply(ReduceSum, apply(Abs, c[0])); }},
      {"ReduceL2",
       [](const Call& c) -> Lowered { return apply(Sqrt, apply(ReduceSum, c[0] * c[0])); }},
      {"ReduceMax", unary<ReduceMax>},
      {"ReduceMean", unary<ReduceMean>},
      {"ReduceMin", unary<ReduceMin>},
      {"ReduceSum", unary<ReduceSum>},
      {"ReduceSumSquare", [](const Call& c) -> Lowered { return apply(ReduceSum, c[0] * c[0]); }},
      {"RMSNormalization", [](const Call& c) -> Lowered { return unitScaled(c, c[0]); }},
      {"Softmax", softmax},
  };
  return table;
}

const Rules& elementwiseRules() {
  using enum ScalarOp;
  static const Rules table{
      {"Abs", unary<Abs>},
      {"Add", chained<Add>},
      {"And", chained<Min>},
      {"BatchNormalization", batchNormalization},
      {"Cast", cast},
      {"Ceil", unary<Ceil>},
      {"Clip", clip},
      {"DequantizeLinear", dequantize},
      {"Div", chained<Div>},
      {"Equal", chained<Equal>},
      {"Erf", unary<Erf>},
      {"Exp", unary<Exp>},
      {"Floor", unary<Floor>},
      {"Gelu", gelu},
      {"Greater", swapped<Less>},
      {"GreaterOrEqual", swapped<LessOrEqual>},
      {"HardSigmoid",
       [](const Call& c) -> Lowered {
         return hardSigmoid(c[0], c.real("alpha", 0.2), c.real("beta", 0.5));
       }},
      {"HardSwish",
       [](const Call& c) -> Lowered { return c[0] * hardSigmoid(c[0], 1.0 / 6, 0.5); }},
      {"IsNaN", [](const Call& c) -> Lowered { return isZero(apply(Equal, c[0], c[0])); }},
      {"LeakyRelu",
       [](const Call& c) -> Lowered { return belowZero(c[0], c[0] * c.real("alpha", 0.01)); }},
      {"Less", chained<Less>},
      {"LessOrEqual", chained<LessOrEqual>},
      {"Log", unary<Log>},
      {"Max", chained<Max>},
      {"Min", chained<Min>},
      {"Mul", chained<Mul>},
      {"Neg", unary<Neg>},
      {"Not", [](const Call& c) -> Lowered { return isZero(c[0]); }},
      {"Or", chained<Max>},
      {"Pow", power},
      {"PRelu", [](const Call& c) -> Lowered { return belowZero(c[0], c[0] * c[1]); }},
      {"QuantizeLinear", quantize},
      {"Reciprocal", [](const Call& c) -> Lowered { return literal(c[0], 1) / c[0]; }},
      {"Relu", [](const Call& c) -> Lowered { return belowZero(c[0], literal(c[0], 0)); }},
      {"Round", unary<Round>},
      {"Sigmoid", [](const Call& c) -> Lowered { return sigmoid(c[0]); }},
      {"Sqrt", unary<Sqrt>},
      {"Sub", chained<Sub>},
      {"Sum", chained<Add>},
      {"Swish", [](const Call& c) -> Lowered { return c[0] * sigmoid(c[0] * c.real("alpha", 1)); }},
      {"Tanh", unary<Tanh>},
      {"Where", [](const Call& c) -> Lowered { return apply(Select, c[0], c[1], c[2]); }},
  };
  return table;
}

}  // namespace

Term append(LoopBody& body, Instruction instruction) {
  body.instructions.push_back(std::move(instruction));
  return body.instructions.size() - 1;
}

std::optional<Term> lowerScalar(LoopBody& body, const Node& op, const Terms& operands,
                                DType result) {
  const Rule rule = (reduces(op) ? reductionRules() : elementwiseRules()).at(op.kind);
  const Lowered lowered = rule({body, op, operands, result});
  return lowered ? std::optional(lowered->term) : std::nullopt;
}

bool hasScalarForm(const Node& op) {
  const auto isLeftOut = [](const Result& result) { return result.name.empty(); };
  return op.isOp() && op.def != nullptr && op.domain.empty() && !op.results.empty() &&
         std::all_of(op.results.begin() + 1, op.results.end(), isLeftOut) &&
         (elementwiseRules().contains(op.kind) || reduces(op));
}

bool reduces(const Node& op) { return reductionRules().contains(op.kind); }

bool shrinks(const Node& op) {
  return hasTrait(op, Trait::ReducesAxes) || hasTrait(op, Trait::PoolsGlobally);
}

std::optional<std::vector<bool>> reducedAxes(const Node& op, size_t rank, const Tensor& axes) {
  if (rank == 0) return std::nullopt;
  size_t begin = 0;
  size_t end = rank;
  if (hasTrait(op, Trait::ReducesAxes)) {
    if (op.operand(1) && !axes) return std::nullopt;
    if (axes && axes.size() > 0) return axisMask(axes.toInts(), rank);
    if (op.attributes.integer("noop_with_empty_axes") != 0) return std::nullopt;
  } else if (hasTrait(op, Trait::PoolsGlobally) || op.is("InstanceNormalization")) {
    begin = 2;
  } else {
    begin = normalizeAxis(op.attributes.integer("axis", -1), rank);
    if (op.kind.ends_with("Softmax") && !op.attributes.has("flatten")) end = begin + 1;
  }
  if (begin >= end) return std::nullopt;
  std::vector<bool> mask(rank);
  std::fill(mask.begin() + begin, mask.begin() + end, true);
  return mask;
}

}  // namespace irscope
