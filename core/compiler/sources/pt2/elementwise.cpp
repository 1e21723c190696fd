#include <cmath>
#include <numbers>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Elementwise ops, and Python's operators on sizes.

namespace irscope::pt2 {
namespace {

using namespace phrases;

using Formula = Value (*)(Call&, Draft&, Value x);

/// `x` has the result's type.
OpConversion formula(std::string name, std::string_view kind, Formula apply) {
  return asCall(std::move(name), kind,
                [apply](Call& c) { return apply(c, c.d, c.promoted(c.subject())); });
}

OpConversion function(std::string name, std::string_view kind) {
  return asCall(std::move(name), kind,
                [kind](Call& c) { return c.d.op(kind, {c.promoted(c.subject())}); });
}

/// It leaves integers as they are.
OpConversion rounding(std::string name, std::string_view kind) {
  return asCall(std::move(name), kind, [kind](Call& c) {
    if (c.integer("decimals") != 0) decline("it rounds to decimals");
    return isFloat(c.d.dtype(c.self())) ? c.d.op(kind, {c.self()}) : c.self();
  });
}

Value truncated(Draft& d, Value x) {
  if (!isFloat(d.dtype(x))) return x;
  return d.op("Where", {d.op("Less", {x, d.like(x, 0)}), d.op("Ceil", {x}), d.op("Floor", {x})});
}

std::string_view otherOf(const Call& c) {
  return c.has("other") ? "other" : c.has("exponent") ? "exponent" : "b";
}

Value scaledOther(Call& c, std::string_view name) {
  const Value other = c.promoted(name);
  return c.real("alpha", 1) == 1 ? other : c.d.op("Mul", {other, c.promoted("alpha")});
}

/// Of truth values it is `logical`.
OpConversion arithmetic(std::string_view kind, std::string_view logical = {}) {
  return asCall("", kind, [=](Call& c) {
    const bool isLogical = c.resultType() == DType::Bool && !logical.empty();
    return c.d.op(isLogical ? logical : kind,
                  {c.promoted(c.subject()), scaledOther(c, otherOf(c))});
  });
}

OpConversion binary(Value (*apply)(Draft&, Value, Value), std::string_view kind) {
  return asCall("", kind, [apply](Call& c) {
    return apply(c.d, c.promoted(c.subject()), c.promoted(otherOf(c)));
  });
}

Value divide(Call& c, Draft& d, Value x) {
  const Value divisor = c.promoted(otherOf(c));
  if (c.text("rounding_mode") == "floor") return floorDivide(d, x, divisor);
  const Value quotient = d.op("Div", {x, divisor});
  return c.has("rounding_mode") ? truncated(d, quotient) : quotient;
}

/// PyTorch's promotion: a number or a tensor without axes counts only if it is of a higher kind.
DType commonType(const Call& c, std::string_view first, std::string_view second) {
  const auto standing = [&](std::string_view name) {
    const Value value = c.value(name);
    const DType dtype = c.d.dtype(value);
    const bool isLiteral = c.d.attributes().has(name);
    return std::tuple(isFloat(dtype)     ? 2
                      : isInteger(dtype) ? 1
                                         : 0,
                      isLiteral              ? 0
                      : c.d.rank(value) == 0 ? 1
                                             : 2,
                      bitWidth(dtype), isLiteral && isFloat(dtype) ? DType::F32 : dtype);
  };
  const DType dtype = std::get<DType>(std::max(standing(first), standing(second)));
  const bool mixesSigns = dtype != c.d.dtype(c.value(first)) || dtype != c.d.dtype(c.value(second));
  return dtype == DType::Bool || (isInteger(dtype) && bitWidth(dtype) == 8 && mixesSigns)
             ? DType::I32
             : dtype;
}

OpConversion comparison(std::string_view kind, bool isNegated = false) {
  return asCall("", kind, [=](Call& c) {
    const DType dtype = commonType(c, c.subject(), otherOf(c));
    const Value holds = c.d.op(kind, {c.as(c.subject(), dtype), c.as(otherOf(c), dtype)});
    return isNegated ? c.d.op("Not", {holds}) : holds;
  });
}

Value clamp(Call& c, Draft& d, Value x) {
  const Value low = c.promoted("min");
  const Value high = c.promoted("max");
  const auto isScalar = [&](Value bound) { return !bound || d.rank(bound) == 0; };
  if (isScalar(low) && isScalar(high)) return d.op("Clip", {x, low, high});
  if (low) x = d.op("Max", {x, low});
  return high ? d.op("Min", {x, high}) : x;
}

Value softplus(Call& c, Draft& d, Value x) {
  const double beta = c.real("beta", 1);
  const Value scaled = beta == 1 ? x : d.op("Mul", {x, d.like(x, beta)});
  const Value soft = d.op("Softplus", {scaled});
  return d.op("Where", {d.op("Greater", {scaled, d.like(x, c.real("threshold", 20))}), x,
                        beta == 1 ? soft : d.op("Div", {soft, d.like(x, beta)})});
}

Value withoutNan(Call& c, Draft& d, Value x) {
  if (!isFloat(d.dtype(x))) return x;
  const DType dtype = d.dtype(x);
  const double largest = dtype == DType::F16    ? 65504
                         : dtype == DType::BF16 ? 0x1.FEp127
                         : dtype == DType::F32  ? std::numeric_limits<float>::max()
                                                : std::numeric_limits<double>::max();
  const auto replaced = [&](Value is, double by, Value rest) {
    return d.op("Where", {is, d.like(x, by), rest});
  };
  const auto equals = [&](double number) { return d.op("Equal", {x, d.like(x, number)}); };
  return replaced(d.op("IsNaN", {x}), c.real("nan", 0),
                  replaced(equals(INFINITY), c.real("posinf", largest),
                           replaced(equals(-INFINITY), c.real("neginf", -largest), x)));
}

Value magnitude(Call& c) {
  return c.isComplex() ? reduce(c.d, "ReduceL2", c.anySelf(), {-1}, false)
                       : c.d.op("Abs", {c.self()});
}

Value unchanged(Call& c) {
  if (c.flag("train") && c.real("p", 0) > 0) decline(kDropsAtRandom);
  return c.anySelf();
}

void addFunctions(OpConversions& all) {
  for (const std::string_view kind :
       {"Acos", "Acosh",   "Asin",      "Asinh", "Atan", "Atanh", "Cos",        "Cosh",
        "Erf",  "Exp",     "HardSwish", "Log",   "Mish", "Neg",   "Reciprocal", "Relu",
        "Selu", "Sigmoid", "Sign",      "Sin",   "Sinh", "Sqrt",  "Tan",        "Tanh"})
    all.push_back(function(lowercase(kind), kind));
  all.insert(
      all.end(),
      {
          rounding("ceil", "Ceil"),
          rounding("floor", "Floor"),
          rounding("round", "Round"),
          asCall("abs", "Abs", magnitude),
          asCall("isnan", "IsNaN",
                 [](Call& c) { return c.d.op("IsNaN", {c.as("self", DType::F64)}); }),
          asCall("isinf", "IsInf",
                 [](Call& c) { return c.d.op("IsInf", {c.as("self", DType::F64)}); }),
          asCall("isfinite", "Less",
                 [](Call& c) {
                   const Value x = c.as("self", DType::F64);
                   return c.d.op("Less", {c.d.op("Abs", {x}), c.d.like(x, INFINITY)});
                 }),
          formula("trunc", "Floor", [](Call&, Draft& d, Value x) { return truncated(d, x); }),
          formula("rsqrt", "Reciprocal",
                  [](Call&, Draft& d, Value x) { return d.op("Reciprocal", {d.op("Sqrt", {x})}); }),
          formula("square", "Mul", [](Call&, Draft& d, Value x) { return d.op("Mul", {x, x}); }),
          formula("log2", "Log",
                  [](Call&, Draft& d, Value x) {
                    return d.op("Div", {d.op("Log", {x}), d.like(x, std::numbers::ln2)});
                  }),
          formula("log10", "Log",
                  [](Call&, Draft& d, Value x) {
                    return d.op("Div", {d.op("Log", {x}), d.like(x, std::numbers::ln10)});
                  }),
          // In f64, as f32 would lose the digits of a small argument.
          formula("log1p", "Log",
                  [](Call&, Draft& d, Value x) {
                    const Value wide = cast(d, x, DType::F64);
                    return d.op("Log", {d.op("Add", {wide, d.like(wide, 1)})});
                  }),
          formula("expm1", "Exp",
                  [](Call&, Draft& d, Value x) {
                    const Value wide = cast(d, x, DType::F64);
                    return d.op("Sub", {d.op("Exp", {wide}), d.like(wide, 1)});
                  }),
          formula("nan_to_num", "Where", withoutNan),
      });
}

void addActivations(OpConversions& all) {
  all.insert(
      all.end(),
      {
          formula("relu6", "Clip", [](Call&, Draft& d, Value x) { return clip(d, x, 0, 6); }),
          formula("hardtanh", "Clip",
                  [](Call& c, Draft& d, Value x) {
                    return clip(d, x, c.real("min_val", -1), c.real("max_val", 1));
                  }),
          formula("hardsigmoid", "HardSigmoid",
                  [](Call&, Draft& d, Value x) {
                    return d.op("HardSigmoid", {x}, {{"alpha", double{1.0F / 6}}, {"beta", 0.5}});
                  }),
          formula("silu", "Mul",
                  [](Call&, Draft& d, Value x) { return d.op("Mul", {x, d.op("Sigmoid", {x})}); }),
          formula("gelu", "Gelu",
                  [](Call&, Draft& d, Value x) {
                    return d.op("Gelu", {x},
                                {{"approximate", d.attributes().text("approximate", "none")}});
                  }),
          formula("leaky_relu", "LeakyRelu",
                  [](Call& c, Draft& d, Value x) {
                    return d.op("LeakyRelu", {x}, {{"alpha", c.real("negative_slope", 0.01)}});
                  }),
          formula("celu", "Celu",
                  [](Call& c, Draft& d, Value x) {
                    return d.op("Celu", {x}, {{"alpha", c.real("alpha", 1)}});
                  }),
          formula("elu", "Elu",
                  [](Call& c, Draft& d, Value x) {
                    if (c.real("input_scale", 1) != 1) decline("it scales its input");
                    const Value y = d.op("Elu", {x}, {{"alpha", c.real("alpha", 1)}});
                    return c.real("scale", 1) == 1 ? y : d.op("Mul", {y, c.promoted("scale")});
                  }),
          formula("prelu", "PRelu",
                  [](Call& c, Draft& d, Value x) {
                    Shape shape(std::max<int64_t>(d.rank(x) - 1, 1), 1);
                    shape[0] = -1;
                    return d.op("PRelu", {x, reshape(d, c.value("weight"), d.ints(shape))});
                  }),
          formula("softplus", "Softplus", softplus),
          formula("log_sigmoid", "Softplus",
                  [](Call&, Draft& d, Value x) {
                    return d.op("Neg", {d.op("Softplus", {d.op("Neg", {x})})});
                  }),
          formula("threshold", "Where",
                  [](Call& c, Draft& d, Value x) {
                    return d.op("Where", {d.op("LessOrEqual", {x, c.promoted("threshold")}),
                                          c.promoted("value"), x});
                  }),
          formula("glu", "Mul",
                  [](Call& c, Draft& d, Value x) {
                    const Values halves =
                        d.ops(2, "Split", {x},
                              {{"axis", c.axis("dim", -1)}, {"num_outputs", int64_t{2}}});
                    return d.op("Mul", {halves[0], d.op("Sigmoid", {halves[1]})});
                  }),
      });
  addAs(all, {"clamp", "clip", "clamp_min", "clamp_max"}, formula("", "Clip", clamp));
}

void addArithmetic(OpConversions& all) {
  addAs(all, {"add", "_operator.add"}, arithmetic("Add", "Or"));
  addAs(all, {"sub", "_operator.sub"}, arithmetic("Sub"));
  addAs(all, {"mul", "multiply", "_operator.mul"}, arithmetic("Mul", "And"));
  addAs(all, {"pow", "_operator.pow"}, arithmetic("Pow"));
  addAs(all, {"maximum", "torch.sym_max"}, arithmetic("Max", "Or"));
  addAs(all, {"minimum", "torch.sym_min"}, arithmetic("Min", "And"));
  addAs(all, {"div", "divide", "true_divide", "_operator.truediv"}, formula("", "Div", divide));
  addAs(all, {"floor_divide", "_operator.floordiv"}, binary(floorDivide, "Div"));
  addAs(all, {"remainder", "_operator.mod"}, binary(floorModulo, "Mod"));
  addAs(
      all, {"fmod"},
      binary([](Draft& d, Value a, Value b) { return d.op("Mod", {a, b}, {{"fmod", int64_t{1}}}); },
             "Mod"));
  addAs(all, {"atan2"}, binary(arcTangent, "Atan"));
  addAs(all, {"_operator.neg"}, function("", "Neg"));
  addAs(all, {"torch.sym_sqrt", "torch._sym_sqrt"}, function("", "Sqrt"));
  addAs(all, {"math.floor"}, rounding("", "Floor"));
  addAs(all, {"math.ceil"}, rounding("", "Ceil"));
  all.insert(
      all.end(),
      {
          formula("rsub", "Sub",
                  [](Call& c, Draft& d, Value) {
                    return d.op("Sub", {c.promoted("other"), scaledOther(c, "self")});
                  }),
          formula("lerp", "Add",
                  [](Call& c, Draft& d, Value x) {
                    return d.op("Add", {x, d.op("Mul", {c.promoted("weight"),
                                                        d.op("Sub", {c.promoted("end"), x})})});
                  }),
          formula("addcmul", "Add",
                  [](Call& c, Draft& d, Value x) {
                    const Value term = d.op("Mul", {c.promoted("tensor1"), c.promoted("tensor2")});
                    return d.op("Add", {x, c.has("value") ? d.op("Mul", {term, c.promoted("value")})
                                                          : term});
                  }),
      });
}

void addLogic(OpConversions& all) {
  addAs(all, {"eq", "_operator.eq"}, comparison("Equal"));
  addAs(all, {"ne", "_operator.ne"}, comparison("Equal", true));
  addAs(all, {"lt", "_operator.lt"}, comparison("Less"));
  addAs(all, {"le", "_operator.le"}, comparison("LessOrEqual"));
  addAs(all, {"gt", "_operator.gt"}, comparison("Greater"));
  addAs(all, {"ge", "_operator.ge"}, comparison("GreaterOrEqual"));
  addAs(all, {"logical_and", "bitwise_and", "__and__", "_operator.and_"},
        arithmetic("BitwiseAnd", "And"));
  addAs(all, {"logical_or", "bitwise_or", "__or__", "_operator.or_"},
        arithmetic("BitwiseOr", "Or"));
  addAs(all, {"logical_xor", "bitwise_xor", "__xor__"}, arithmetic("BitwiseXor", "Xor"));
  addAs(all, {"logical_not", "bitwise_not", "torch.sym_not"},
        formula("", "Not", [](Call&, Draft& d, Value x) {
          return d.op(d.dtype(x) == DType::Bool ? "Not" : "BitwiseNot", {x});
        }));
  all.push_back(asCall("where", "Where", [](Call& c) {
    if (!c.has("other")) decline("it lists indices");
    return choose(c.d, c.as("condition", DType::Bool), c.promoted("self"), c.promoted("other"));
  }));
  all.push_back(formula("masked_fill", "Where", [](Call& c, Draft& d, Value x) {
    return choose(d, c.value("mask"), c.promoted("value"), x);
  }));
}

}  // namespace

OpConversions elementwiseConversions() {
  OpConversions all;
  for (const auto add : {addFunctions, addActivations, addArithmetic, addLogic}) add(all);
  addAs(all,
        {"alias", "clone", "contiguous", "detach", "dropout", "feature_dropout", "alpha_dropout",
         "lift_fresh_copy", "lift_fresh", "resolve_conj", "resolve_neg"},
        asCall("", "Identity", unchanged));
  addAs(all, {"to", "_to_copy", "type_as", "torch.sym_float", "torch.sym_int", "math.trunc"},
        asCall("", "Cast", [](Call& c) {
          if (c.resultType() == DType::C64 && !c.isComplex()) decline("it makes complex numbers");
          return c.resultType() == DType::C64 ? c.anySelf() : c.self();
        }));
  return all;
}

}  // namespace irscope::pt2
