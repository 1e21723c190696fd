#include <algorithm>
#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

/// Folds the operands from the left, element by element.
template <typename T>
void fold(EvalContext& c, std::vector<T> (Tensor::*read)() const, T (*combine)(T, T)) {
  std::vector<T> values = (c.broadcast(0).*read)();
  for (size_t operand = 1; operand < c.operandCount(); ++operand) {
    const std::vector<T> next = (c.broadcast(operand).*read)();
    for (size_t i = 0; i < values.size(); ++i) values[i] = combine(values[i], next[i]);
  }
  c.set(values);
}

void foldNumbers(EvalContext& c, double (*onReals)(double, double),
                 int64_t (*onIntegers)(int64_t, int64_t)) {
  requireSignedRange(c);
  if (isFloat(c.operand(0).dtype()) || isFloat(c.operand(c.operandCount() - 1).dtype()))
    fold(c, &Tensor::toDoubles, onReals);
  else
    fold(c, &Tensor::toInts, onIntegers);
}

void inferWithValues(InferContext& c, const std::function<Dim(Dim, Dim)>& combine) {
  for (size_t i = 1; i < c.operandCount(); ++i)
    if (c.dtype(i) != c.dtype(0) && c.dtype(i) != DType::Unknown && c.dtype(0) != DType::Unknown)
      fail("its operands are ", nameOf(c.dtype(0)), " and ", nameOf(c.dtype(i)));
  inferBroadcast(c);
  c.combineValues([&](const Dims& elements) {
    Dim value = elements[0];
    for (size_t i = 1; i < elements.size(); ++i) value = combine(value, elements[i]);
    return value;
  });
}

/// Integer arithmetic wraps round, as it does in every runtime.
uint64_t bits(int64_t x) { return static_cast<uint64_t>(x); }

int64_t nonZero(int64_t divisor) {
  if (divisor == 0) fail("an integer is divided by zero");
  return divisor;
}

// Each op below says what it does to two reals, to two integers, and to two symbolic sizes.
template <typename Op>
OpDef arithmetic(std::string_view name, size_t requiredOperands = 2) {
  return {name, requiredOperands, [](InferContext& c) { inferWithValues(c, Op::sizes); },
          [](EvalContext& c) { foldNumbers(c, Op::reals, Op::integers); }, Fusion::Elementwise};
}

struct Add {
  static double reals(double a, double b) { return a + b; }
  static int64_t integers(int64_t a, int64_t b) { return static_cast<int64_t>(bits(a) + bits(b)); }
  static Dim sizes(Dim a, Dim b) { return a + b; }
};

struct Sub {
  static double reals(double a, double b) { return a - b; }
  static int64_t integers(int64_t a, int64_t b) { return static_cast<int64_t>(bits(a) - bits(b)); }
  static Dim sizes(Dim a, Dim b) { return a - b; }
};

struct Mul {
  static double reals(double a, double b) { return a * b; }
  static int64_t integers(int64_t a, int64_t b) { return static_cast<int64_t>(bits(a) * bits(b)); }
  static Dim sizes(Dim a, Dim b) { return a * b; }
};

struct Min {
  static double reals(double a, double b) { return std::isnan(b) ? b : std::min(a, b); }
  static int64_t integers(int64_t a, int64_t b) { return std::min(a, b); }
  static Dim sizes(Dim a, Dim b) { return minOf(a, b); }
};

struct Max {
  static double reals(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }
  static int64_t integers(int64_t a, int64_t b) { return std::max(a, b); }
  static Dim sizes(Dim a, Dim b) { return maxOf(a, b); }
};

bool isPositive(Dim dividend, Dim divisor) {
  return lessOrEqual(0, dividend) == Answer::Yes && lessOrEqual(0, divisor) == Answer::Yes;
}

struct Div {
  static void infer(InferContext& c) {
    inferWithValues(c, [&](Dim a, Dim b) {
      const Dim quotient = floorDiv(a, b);
      // Integer division truncates, which is the floor only for operands of one sign.
      const bool isFloor = quotient * b == a || (isInteger(c.dtype(0)) && isPositive(a, b));
      return isFloor ? quotient : Dim::unknown();
    });
  }
  static void evaluate(EvalContext& c) {
    foldNumbers(
        c, [](double a, double b) { return a / b; },
        [](int64_t a, int64_t b) { return b == -1 ? Sub::integers(0, a) : a / nonZero(b); });
  }
};

struct Mod {
  static void infer(InferContext& c) {
    inferWithValues(c, [&](Dim a, Dim b) {
      const bool followsFloor = c.attributes().integer("fmod") == 0 || isPositive(a, b);
      return followsFloor ? a - floorDiv(a, b) * b : Dim::unknown();
    });
  }
  static int64_t truncated(int64_t a, int64_t b) { return b == -1 ? 0 : a % nonZero(b); }
  static int64_t floored(int64_t a, int64_t b) {
    const int64_t rest = truncated(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
  static void evaluate(EvalContext& c) {
    foldNumbers(
        c, [](double a, double b) { return std::fmod(a, b); },
        c.attributes().integer("fmod") != 0 ? truncated : floored);
  }
};

struct Pow {
  static void infer(InferContext& c) { inferBroadcast(c); }
  static int64_t integers(int64_t base, int64_t exponent) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 != 0 ? base : 1) : 0;
    int64_t power = 1;
    for (; exponent > 0; exponent /= 2, base = Mul::integers(base, base))
      if (exponent % 2 != 0) power = Mul::integers(power, base);
    return power;
  }
  static void evaluate(EvalContext& c) {
    foldNumbers(c, [](double a, double b) { return std::pow(a, b); }, integers);
  }
};

struct PRelu {
  static void infer(InferContext& c) {
    inferSameShape(c);
    c.requireBroadcastTo(1, c.dims(0));
  }
  static void evaluate(EvalContext& c) {
    foldNumbers(
        c, [](double x, double slope) { return x < 0 ? x * slope : x; },
        [](int64_t x, int64_t slope) { return x < 0 ? Mul::integers(x, slope) : x; });
  }
};

/// `OnSizes` gives 1 for true and 0 for false.
template <typename Compare, Dim (*OnSizes)(Dim, Dim)>
struct Comparison {
  static void infer(InferContext& c) {
    c.setDtype(DType::Bool);
    inferWithValues(c, [&](Dim a, Dim b) {
      const Dim truth = OnSizes(a, b);
      return truth.isStatic() || (c.isExacting() && !truth.hasUnknown()) ? truth : Dim::unknown();
    });
  }
  static void evaluate(EvalContext& c) {
    foldNumbers(
        c, [](double a, double b) -> double { return Compare()(a, b); },
        [](int64_t a, int64_t b) -> int64_t { return Compare()(a, b); });
  }
};

Dim isAtMost(Dim a, Dim b) {
  const Answer answer = lessOrEqual(a, b);
  if (answer != Answer::Unknown) return answer == Answer::Yes ? 1 : 0;
  return minOf(maxOf(b - a + 1, 0), 1);
}
Dim isLess(Dim a, Dim b) { return isAtMost(a + 1, b); }
Dim isGreater(Dim a, Dim b) { return isLess(b, a); }
Dim isAtLeast(Dim a, Dim b) { return isAtMost(b, a); }
Dim isEqual(Dim a, Dim b) { return minOf(isAtMost(a, b), isAtMost(b, a)); }
Dim differs(Dim a, Dim b) { return 1 - isEqual(a, b); }

void inferAlike(InferContext& c) {
  inferWithValues(c, [](Dim, Dim) { return Dim::unknown(); });
}

void evaluateMean(EvalContext& c) {
  std::vector<double> sums(elementCount(c.shape()));
  for (size_t operand = 0; operand < c.operandCount(); ++operand)
    std::ranges::transform(sums, c.broadcast(operand).toDoubles(), sums.begin(), std::plus<>());
  for (double& sum : sums) sum /= static_cast<double>(c.operandCount());
  c.set(sums);
}

template <typename Combine>
OpDef bitwise(std::string_view name) {
  const auto evaluate = [](EvalContext& c) {
    fold<int64_t>(c, &Tensor::toInts, [](int64_t a, int64_t b) { return Combine()(a, b); });
  };
  return {name, 2, inferAlike, evaluate};
}

void evaluateBitShift(EvalContext& c) {
  const auto left = [](int64_t x, int64_t by) {
    return static_cast<int64_t>(bits(by) < 64 ? bits(x) << by : 0);
  };
  const auto right = [](int64_t x, int64_t by) {
    return static_cast<int64_t>(bits(by) < 64 ? bits(x) >> by : 0);
  };
  fold<int64_t>(c, &Tensor::toInts, c.attributes().text("direction") == "LEFT" ? +left : +right);
}

struct Where {
  static void infer(InferContext& c) {
    c.setDtype(c.dtype(1));
    inferBroadcast(c);
    c.combineValues([](const Dims& x) {
      if (x[0].isStatic()) return x[0].value() != 0 ? x[1] : x[2];
      return x[1] == x[2] ? x[1] : Dim::unknown();
    });
  }
  template <typename T>
  static void choose(EvalContext& c, std::vector<T> (Tensor::*read)() const) {
    const std::vector<int64_t> condition = c.broadcast(0).toInts();
    const std::vector<T> chosen = (c.broadcast(1).*read)();
    std::vector<T> values = (c.broadcast(2).*read)();
    for (size_t i = 0; i < values.size(); ++i)
      if (condition[i] != 0) values[i] = chosen[i];
    c.set(values);
  }
  static void evaluate(EvalContext& c) {
    isFloat(c.dtype()) ? choose(c, &Tensor::toDoubles) : choose(c, &Tensor::toInts);
  }
};

}  // namespace

void requireSignedRange(const EvalContext& c) {
  for (size_t i = 0; i < c.operandCount(); ++i)
    if (c.operand(i).dtype() == DType::U64 &&
        std::ranges::any_of(c.operand(i).as<int64_t>(), [](int64_t x) { return x < 0; }))
      throw Unsupported(cat(c.node().op, " on a u64 of 2^63 or more"));
}

namespace {

OpList binaryOps() {
  using enum Arithmetic;
  constexpr Fusion kElementwise = Fusion::Elementwise;
  const OpList ops{
      arithmetic<Add>("Add").with(Addition),
      arithmetic<Sub>("Sub").with(Addition),
      arithmetic<Mul>("Mul").with(Basic),
      arithmetic<Add>("Sum", 1).with(Addition),
      arithmetic<Min>("Min", 1).with(Exact),
      arithmetic<Max>("Max", 1).with(Exact),
      arithmetic<Min>("And").with(Exact),
      arithmetic<Max>("Or").with(Exact),
      define<Div>("Div", 2, kElementwise).with(Basic),
      define<Mod>("Mod", 2, kElementwise).with(Basic),
      define<Pow>("Pow", 2, kElementwise).with(Function),
      define<Comparison<std::equal_to<>, isEqual>>("Equal", 2, kElementwise).with(Exact),
      define<Comparison<std::not_equal_to<>, differs>>("Xor", 2, kElementwise).with(Exact),
      define<Comparison<std::less<>, isLess>>("Less", 2, kElementwise).with(Exact),
      define<Comparison<std::less_equal<>, isAtMost>>("LessOrEqual", 2, kElementwise).with(Exact),
      define<Comparison<std::greater<>, isGreater>>("Greater", 2, kElementwise).with(Exact),
      define<Comparison<std::greater_equal<>, isAtLeast>>("GreaterOrEqual", 2, kElementwise)
          .with(Exact),
      define<Where>("Where", 3, kElementwise).with(Exact),
      OpDef{"Mean", 1, inferAlike, evaluateMean}.with(Addition),
      {"BitShift", 2, inferAlike, evaluateBitShift},
      bitwise<std::bit_and<>>("BitwiseAnd"),
      bitwise<std::bit_or<>>("BitwiseOr"),
      bitwise<std::bit_xor<>>("BitwiseXor"),
  };
  return joined({allWith(ops, Family::Elementwise),
                 {define<PRelu>("PRelu", 2, kElementwise).with(Basic, Family::Activation)}});
}

const OpRegistration kBinaryOps{binaryOps};

}  // namespace
}  // namespace irscope
