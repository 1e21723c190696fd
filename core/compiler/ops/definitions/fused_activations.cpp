#include "core/compiler/ops/definitions/definitions.h"

// ONNX Runtime's activations.

namespace irscope {
namespace {

/// The bias is optional, and FastGelu approximates.
template <bool IsFast>
struct BiasedGelu {
  static void infer(InferContext& c) {
    if (!c.dims(0).empty()) c.expect(1, {c.dims(0).back()});
    inferSameShape(c);
  }
  static void expand(Expansion& e) {
    e.set(e.apply("Gelu", {e.plus(e.operand(0), e.operand(1))},
                  {{"approximate", std::string(IsFast ? "tanh" : "none")}}));
  }
};

struct QuickGelu {
  static void infer(InferContext& c) { inferSameShape(c); }
  static void expand(Expansion& e) {
    e.set(e.apply("Swish", {e.operand(0)}, {{"alpha", e.attributes().real("alpha", 1.702F)}}));
  }
};

/// Without a second operand, the first holds the gate and then what it lets through.
struct ClampedSwiGlu {
  static void infer(InferContext& c) {
    Dims dims = c.dims(0);
    c.expect(1, dims);
    if (!c.has(1)) {
      if (dims.empty() || (dims.back().isStatic() && dims.back().value() % 2 != 0))
        fail("its operand, ", c.type(0).toString(), ", has no two halves");
      dims.back() = floorDiv(dims.back(), 2);
    }
    c.setDims(std::move(dims));
  }
  static void expand(Expansion& e) {
    Slot gate = e.operand(0);
    Slot linear = e.operand(1);
    if (!linear) {
      const int64_t half = e.shape(gate).back() / 2;
      linear = e.sliced(gate, half, half);
      gate = e.sliced(gate, 0, half);
    }
    if (const double limit = e.attributes().real("limit"); limit > 0) {
      gate = e.apply("Min", {gate, e.number(limit)});
      linear = e.apply("Clip", {linear, e.number(-limit), e.number(limit)});
    }
    gate = e.apply("Swish", {gate}, {{"alpha", e.attributes().real("activation_alpha", 1)}});
    e.set(e.apply("Mul", {gate, e.plus(linear, e.number(e.attributes().real("activation_beta")))}));
  }
};

OpList fusedActivationOps() {
  return allWith(
      {
          defineFused<BiasedGelu<false>>("com.microsoft.Gelu", 1),
          defineFused<BiasedGelu<false>>("com.microsoft.BiasGelu", 2),
          defineFused<BiasedGelu<true>>("com.microsoft.FastGelu", 1),
          defineFused<QuickGelu>("com.microsoft.QuickGelu", 1),
          defineFused<ClampedSwiGlu>("com.microsoft.SwiGLU", 1),
          {"com.microsoft.BiasSoftmax", 2, inferSameShape},
      },
      Family::Activation);
}

const OpRegistration kFusedActivationOps{fusedActivationOps};

}  // namespace
}  // namespace irscope
