#include "core/compiler/codegen/lower_elementwise.h"

#include <map>
#include <numbers>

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

Lowered cast(const Call& c) {
  return dtypeFromOnnx(c.op.attributes.integer("to")) == DType::Bool ? isZero(isZero(c[0])) : c[0];
}

Lowered batchNormalization(const Call& c) {
  if (c.op.attributes.integer("training_mode") != 0) return std::nullopt;
  return (c[0] - c[3]) * (c[1] / apply(ScalarOp::Sqrt, c[4] + c.real("epsilon", 1e-5))) + c[2];
}

using Rule = Lowered (*)(const Call&);

const std::map<std::string_view, Rule>& rules() {
  using enum ScalarOp;
  static const std::map<std::string_view, Rule> table{
      {"Abs", unary<Abs>},
      {"Add", chained<Add>},
      {"And", chained<Min>},
      {"BatchNormalization", batchNormalization},
      {"Cast", cast},
      {"Ceil", unary<Ceil>},
      {"Clip", clip},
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
      {"LeakyRelu",
       [](const Call& c) -> Lowered { return belowZero(c[0], c[0] * c.real("alpha", 0.01)); }},
      {"Less", chained<Less>},
      {"LessOrEqual", chained<LessOrEqual>},
      {"Max", chained<Max>},
      {"Min", chained<Min>},
      {"Mul", chained<Mul>},
      {"Neg", unary<Neg>},
      {"Not", [](const Call& c) -> Lowered { return isZero(c[0]); }},
      {"Or", chained<Max>},
      {"Pow", power},
      {"PRelu", [](const Call& c) -> Lowered { return belowZero(c[0], c[0] * c[1]); }},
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

std::optional<Term> lowerElementwise(LoopBody& body, const Node& op, const Terms& operands) {
  const auto rule = rules().find(op.kind);
  if (rule == rules().end()) return std::nullopt;
  const Lowered result = rule->second({body, op, operands});
  return result ? std::optional(result->term) : std::nullopt;
}

}  // namespace irscope
