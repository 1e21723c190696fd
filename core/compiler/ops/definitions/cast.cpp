#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

struct Cast {
  static void infer(InferContext& c) {
    const DType to =
        c.node().op == "CastLike" ? c.dtype(1) : dtypeFromOnnx(c.attributes().integer("to"));
    c.setDtype(to);
    inferSameShape(c);
    c.combineValues(
        [&](const Dims& x) -> Dim {
          if (to != DType::Bool) return bitWidth(to) >= 32 ? x[0] : Dim::unknown();
          const Answer isZero = equal(x[0], 0);
          if (isZero != Answer::Unknown) return isZero == Answer::No ? 1 : 0;
          return c.isExacting() ? minOf(maxOf(x[0], 0 - x[0]), 1) : Dim::unknown();
        },
        1);
  }
  static void evaluate(EvalContext& c) {
    if (!isLowBit(c.dtype())) return c.set(c.operand(0).castTo(c.dtype()));
    const std::string mode = c.attributes().text("round_mode", "up");
    const LowBitRounding rounding{.saturates = c.attributes().integer("saturate", 1) != 0,
                                  .exponents = mode == "up"     ? ExponentRounding::Up
                                               : mode == "down" ? ExponentRounding::Down
                                                                : ExponentRounding::Nearest};
    c.set(encodeLowBit(c.dtype(), c.shape(), c.operand(0).toDoubles(), rounding));
  }
};

struct BitCast {
  static void infer(InferContext& c) {
    const DType to = dtypeFromOnnx(c.attributes().integer("to"));
    if (c.dtype(0) != DType::Unknown && bitWidth(to) != bitWidth(c.dtype(0)))
      fail(nameOf(c.dtype(0)), " and ", nameOf(to), " differ in width");
    c.setDtype(to);
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    c.set(Tensor(c.dtype(), c.shape(), c.operand(0).bytes(), nullptr).clone());
  }
};

OpList castOps() {
  using enum Arithmetic;
  return {define<Cast>("Cast", 1, Fusion::Elementwise)
              .with(Basic, Family::Quantization, Trait::TakesLowBits),
          define<Cast>("CastLike", 2).with(Basic, Family::Quantization, Trait::TakesLowBits),
          define<BitCast>("BitCast", 1).with(Trait::TakesLowBits)};
}

const OpRegistration kCastOps{castOps};

}  // namespace
}  // namespace irscope
