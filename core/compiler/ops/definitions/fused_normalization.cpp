#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"

// ONNX Runtime's layer norms, and the sums that it fuses into them.

namespace irscope {
namespace {

Attributes withEpsilonOf(const Expansion& e) {
  return {{"epsilon", e.attributes().real("epsilon", 1e-12F)}};
}

struct SimplifiedLayerNormalization {
  static void infer(InferContext& c) {
    c.setDtype(c.dtype(1));
    inferLayerNormalization(c);
  }
  static void expand(Expansion& e) {
    e.set(e.apply("RMSNormalization", {e.operand(0), e.operand(1)}, e.attributes()));
  }
};

/// Operands: two addends, the scale, a shift if it centres, and a bias that joins the addends.
/// Results: the normalised sum, two statistics, and the sum itself.
template <bool Centres>
struct SkipLayerNormalization {
  static void infer(InferContext& c) {
    inferLayerNormalization(c);
    c.setType(Type::tensor(c.dtype(0), c.dims(0)), 3);
  }
  static void expand(Expansion& e) {
    const Slot sum = e.plus(e.plus(e.operand(0), e.operand(1)), e.operand(Centres ? 4 : 3));
    e.set(Centres
              ? e.apply("LayerNormalization", {sum, e.operand(2), e.operand(3)}, withEpsilonOf(e))
              : e.apply("RMSNormalization", {sum, e.operand(2)}, withEpsilonOf(e)));
    e.set(sum, 3);
  }
};

/// Results: the normalised sum of the embeddings, each mask's number of ones, and the sum itself.
struct EmbedLayerNormalization {
  enum Place : uint8_t {
    WordIds,
    SegmentIds,
    WordTable,
    PositionTable,
    SegmentTable,
    Scale,
    Shift,
    Mask,
    PositionIds
  };

  static void inferAs(InferContext& c, DType dtype) {
    const Dims ids = c.dims(WordIds, 2);
    const Type embedded = Type::tensor(dtype, {ids[0], ids[1], c.dims(WordTable, 2)[1]});
    c.expect(Mask, ids);
    c.setType(embedded);
    c.setType(Type::tensor(DType::I32, {ids[0]}), 1);
    c.setType(embedded, 2);
  }
  static void infer(InferContext& c) { inferAs(c, c.dtype(WordTable)); }
  static void inferQuantised(InferContext& c) { inferAs(c, DType::F32); }

  static void expand(Expansion& e) {
    const Shape ids = e.shape(e.operand(WordIds));
    Slot positions = e.operand(PositionIds);
    if (!positions) {
      std::vector<int64_t> counted(ids[1]);
      std::iota(counted.begin(), counted.end(), 0);
      positions = e.constant(Tensor::ofInts(counted));
    }
    Slot sum = e.plus(e.apply("Gather", {e.operand(WordTable), e.operand(WordIds)}),
                      e.apply("Gather", {e.operand(PositionTable), positions}));
    if (e.operand(SegmentIds))
      sum = e.plus(sum, e.apply("Gather", {e.operand(SegmentTable), e.operand(SegmentIds)}));
    e.set(
        e.apply("LayerNormalization", {sum, e.operand(Scale), e.operand(Shift)}, withEpsilonOf(e)));
    e.set(sum, 2);

    const Slot mask = e.operand(Mask) ? e.operand(Mask) : e.constant(Tensor(DType::I32, ids));
    const Slot isOne = e.apply("Equal", {mask, e.constant(Tensor::scalar(DType::I32, 1))});
    const Slot ones = e.apply("Cast", {isOne}, {{"to", static_cast<int64_t>(DType::I32)}});
    e.set(e.apply("ReduceSum", {ones, e.constant(Tensor::ofInts({1}))}, {{"keepdims", int64_t{0}}}),
          1);
  }
};

OpList fusedNormalizationOps() {
  return allWith(
      {
          defineFused<SimplifiedLayerNormalization>("SimplifiedLayerNormalization", 2),
          defineFused<SkipLayerNormalization<true>>("com.microsoft.SkipLayerNormalization", 3),
          defineFused<SkipLayerNormalization<false>>(
              "com.microsoft.SkipSimplifiedLayerNormalization", 3),
          defineFused<EmbedLayerNormalization>("com.microsoft.EmbedLayerNormalization", 1),
          OpDef{"com.microsoft.QEmbedLayerNormalization", 1,
                EmbedLayerNormalization::inferQuantised}
              .with(Trait::Quantises, Trait::QuantisesUnseen),
      },
      Family::Normalization);
}

const OpRegistration kFusedNormalizationOps{fusedNormalizationOps};

}  // namespace
}  // namespace irscope
