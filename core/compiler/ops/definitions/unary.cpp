#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

void mapReals(EvalContext& c, const std::function<double(double)>& function) {
  std::vector<double> values = c.operand(0).toDoubles();
  for (double& value : values) value = function(value);
  c.set(values);
}

/// Doubles cannot hold every int64.
void mapNumbers(EvalContext& c, double (*onReal)(double), int64_t (*onInteger)(int64_t)) {
  requireSignedRange(c);
  if (isFloat(c.operand(0).dtype())) return mapReals(c, onReal);
  std::vector<int64_t> values = c.operand(0).toInts();
  for (int64_t& value : values) value = onInteger(value);
  c.set(values);
}

int64_t negated(int64_t x) { return static_cast<int64_t>(0 - static_cast<uint64_t>(x)); }
double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

template <double (*Function)(double)>
OpDef real(std::string_view name, void (*infer)(InferContext&) = inferSameShape) {
  return {name, 1, infer, [](EvalContext& c) { mapReals(c, Function); }, Fusion::Elementwise};
}

OpDef elementwise(std::string_view name, void (*evaluate)(EvalContext&),
                  void (*infer)(InferContext&) = inferSameShape) {
  return {name, 1, infer, evaluate, Fusion::Elementwise};
}

template <Dim (*Function)(Dim)>
void inferWithValues(InferContext& c) {
  inferSameShape(c);
  c.combineValues([](const Dims& x) { return Function(x[0]); });
}

/// Symbolic contents are whole numbers, so rounding leaves them alone.
constexpr auto inferRounding = inferWithValues<[](Dim x) { return x; }>;

void inferPredicate(InferContext& c) {
  c.setDtype(DType::Bool);
  inferSameShape(c);
}

struct Clip {
  static void infer(InferContext& c) {
    inferSameShape(c);
    const std::optional<Dim> low = c.has(1) ? std::optional(c.value(1)) : std::nullopt;
    const std::optional<Dim> high = c.has(2) ? std::optional(c.value(2)) : std::nullopt;
    const auto& contents = c.type(0).contents;
    if (!contents || contents->exact) return;
    Dims values = contents->symbolic;
    for (Dim& value : values) {
      if (low) value = maxOf(value, *low);
      if (high) value = minOf(value, *high);
    }
    c.setValues(std::move(values));
  }

  template <typename T>
  static void clip(EvalContext& c, std::vector<T> (Tensor::*read)() const) {
    std::vector<T> values = (c.operand(0).*read)();
    if (c.has(1))
      for (const T low = (c.operand(1).*read)()[0]; T& value : values) value = std::max(value, low);
    if (c.has(2))
      for (const T top = (c.operand(2).*read)()[0]; T& value : values) value = std::min(value, top);
    c.set(values);
  }
  static void evaluate(EvalContext& c) {
    requireSignedRange(c);
    isFloat(c.dtype()) ? clip(c, &Tensor::toDoubles) : clip(c, &Tensor::toInts);
  }
};

void evaluateIsInf(EvalContext& c) {
  const bool below = c.attributes().integer("detect_negative", 1) != 0;
  const bool above = c.attributes().integer("detect_positive", 1) != 0;
  mapReals(c, [=](double x) { return std::isinf(x) && (x < 0 ? below : above) ? 1 : 0; });
}

void evaluateBitwiseNot(EvalContext& c) {
  std::vector<int64_t> values = c.operand(0).toInts();
  for (int64_t& value : values) value = ~value;
  c.set(values);
}

void evaluateGelu(EvalContext& c) {
  using std::numbers::pi;
  if (c.attributes().text("approximate", "none") != "tanh")
    return mapReals(c, [](double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; });
  mapReals(c, [](double x) {
    return x * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x))) / 2;
  });
}

OpList activations() {
  using enum Arithmetic;
  return {
      elementwise("Relu",
                  [](EvalContext& c) {
                    mapNumbers(
                        c, [](double x) { return std::max(x, 0.0); },
                        [](int64_t x) { return std::max<int64_t>(x, 0); });
                  })
          .with(Exact),
      real<sigmoid>("Sigmoid").with(UnitFunction),
      real<softplus>("Softplus").with(UnitFunction),
      real<[](double x) { return std::tanh(x); }>("Tanh").with(Function),
      real<[](double x) { return x / (1 + std::abs(x)); }>("Softsign").with(Basic),
      real<[](double x) { return x * std::tanh(softplus(x)); }>("Mish").with(Gate),
      real<[](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }>("HardSwish").with(Gate),
      elementwise("HardSigmoid",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 0.2F);
                    const double beta = c.attributes().real("beta", 0.5);
                    mapReals(c, [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
                  })
          .with(UnitFunction),
      elementwise("LeakyRelu",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 0.01F);
                    mapReals(c, [=](double x) { return x < 0 ? alpha * x : x; });
                  })
          .with(Basic),
      elementwise("Elu",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 1);
                    mapReals(c, [=](double x) { return x < 0 ? alpha * std::expm1(x) : x; });
                  })
          .with(UnitFunction),
      elementwise("Selu",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 1.67326319217681884765625);
                    const double gamma = c.attributes().real("gamma", 1.05070102214813232421875);
                    mapReals(c,
                             [=](double x) { return gamma * (x > 0 ? x : alpha * std::expm1(x)); });
                  })
          .with(UnitFunction),
      elementwise("Celu",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 1);
                    mapReals(c,
                             [=](double x) { return x > 0 ? x : alpha * std::expm1(x / alpha); });
                  })
          .with(UnitFunction),
      elementwise("ThresholdedRelu",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 1);
                    mapReals(c, [=](double x) { return x > alpha ? x : 0; });
                  })
          .with(Exact),
      elementwise("Swish",
                  [](EvalContext& c) {
                    const double alpha = c.attributes().real("alpha", 1);
                    mapReals(c, [=](double x) { return x * sigmoid(alpha * x); });
                  })
          .with(Gate),
      elementwise("Shrink",
                  [](EvalContext& c) {
                    const double bias = c.attributes().real("bias");
                    const double limit = c.attributes().real("lambd", 0.5);
                    mapReals(c, [=](double x) {
                      return x < -limit ? x + bias : x > limit ? x - bias : 0;
                    });
                  })
          .with(UnitFunction),
      elementwise("Gelu", evaluateGelu).with(Gate),
      define<Clip>("Clip", 1, Fusion::Elementwise).with(Exact),
  };
}

OpList unaryOps() {
  using enum Arithmetic;
  const OpList ops{
      elementwise(
          "Neg", [](EvalContext& c) { mapNumbers(c, [](double x) { return -x; }, negated); },
          inferWithValues<[](Dim x) { return 0 - x; }>)
          .with(Exact),
      elementwise(
          "Abs",
          [](EvalContext& c) {
            mapNumbers(
                c, [](double x) { return std::abs(x); },
                [](int64_t x) { return x < 0 ? negated(x) : x; });
          },
          inferWithValues<[](Dim x) { return maxOf(x, 0 - x); }>)
          .with(Exact),
      real<sign>("Sign").with(Exact),
      real<[](double x) { return std::floor(x); }>("Floor", inferRounding).with(Exact),
      real<[](double x) { return std::ceil(x); }>("Ceil", inferRounding).with(Exact),
      real<[](double x) { return std::nearbyint(x); }>("Round", inferRounding).with(Exact),
      real<[](double x) { return 1 / x; }>("Reciprocal").with(Basic),
      real<[](double x) { return std::sqrt(x); }>("Sqrt").with(Basic),
      real<[](double x) { return std::exp(x); }>("Exp").with(Function),
      real<[](double x) { return std::log(x); }>("Log").with(UnitFunction),
      real<[](double x) { return std::erf(x); }>("Erf").with(UnitFunction),
      real<[](double x) { return std::sin(x); }>("Sin").with(UnitFunction),
      real<[](double x) { return std::cos(x); }>("Cos").with(UnitFunction),
      real<[](double x) { return 1 - x; }>("Not", inferWithValues<[](Dim x) { return 1 - x; }>)
          .with(Exact),
      real<[](double x) { return std::isnan(x) ? 1.0 : 0.0; }>("IsNaN", inferPredicate).with(Exact),
      real<[](double x) { return std::tan(x); }>("Tan").with(Function),
      real<[](double x) { return std::asin(x); }>("Asin").with(Function),
      real<[](double x) { return std::acos(x); }>("Acos").with(UnitFunction),
      real<[](double x) { return std::atan(x); }>("Atan").with(Function),
      real<[](double x) { return std::sinh(x); }>("Sinh").with(Function),
      real<[](double x) { return std::cosh(x); }>("Cosh").with(Function),
      real<[](double x) { return std::asinh(x); }>("Asinh").with(Function),
      real<[](double x) { return std::acosh(x); }>("Acosh").with(UnitFunction),
      real<[](double x) { return std::atanh(x); }>("Atanh").with(Function),
      elementwise("IsInf", evaluateIsInf, inferPredicate).with(Exact),
      elementwise("BitwiseNot", evaluateBitwiseNot).with(Exact),
  };
  return joined({allWith(ops, Family::Elementwise), allWith(activations(), Family::Activation)});
}

const OpRegistration kUnaryOps{unaryOps};

}  // namespace
}  // namespace irscope
