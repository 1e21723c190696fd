#include <array>
#include <cmath>
#include <limits>

#include "core/compiler/ops/definitions/definitions.h"

// Attention, as ONNX has it and as ONNX Runtime fuses it.

namespace irscope {
namespace {

/// [batch, heads, length, head size], from that or from [batch, length, heads * head size].
Dims byHead(InferContext& c, size_t operand, const char* headsAttribute) {
  if (c.dims(operand).size() == 4) return c.dims(operand);
  const Dims dims = c.dims(operand, 3);
  const int64_t heads = c.attributes().integer(headsAttribute);
  if (heads < 1) fail("its ", headsAttribute, " is ", heads);
  c.require(multipleOf(dims[2], heads), "a width that its heads divide");
  return {dims[0], heads, dims[1], floorDiv(dims[2], heads)};
}

struct AttentionForm {
  const char* queryHeads;
  const char* keyHeads;
  size_t pastKey;
};

/// Results: the output, the keys and values with their past, and the scores, whose dims it gives.
Dims inferAttention(InferContext& c, const AttentionForm& form) {
  const Dims query = byHead(c, 0, form.queryHeads);
  Dims key = byHead(c, 1, form.keyHeads);
  Dims value = byHead(c, 2, form.keyHeads);
  c.require(allOf({sameSize(query[0], key[0]), sameSize(key[0], value[0]),
                   sameSize(query[3], key[3]), sameSize(key[2], value[2])}),
            "its query, keys and values to agree");
  if (c.has(form.pastKey)) {
    const Dim past = c.dims(form.pastKey, 4)[2];
    c.expect(form.pastKey, {key[0], key[1], past, key[3]});
    c.expect(form.pastKey + 1, {value[0], value[1], past, value[3]});
    key[2] = value[2] = past + key[2];
  }
  c.setDims(c.dims(0).size() == 4 ? Dims{query[0], query[1], query[2], value[3]}
                                  : Dims{query[0], query[2], query[1] * value[3]});
  c.setDims(key, 1);
  c.setDims(value, 2);
  Dims scores{query[0], query[1], query[2], key[2]};
  c.setDims(scores, 3);
  return scores;
}

/// Where a fused attention has its optional operands.
struct AttentionMasks {
  size_t padding;
  size_t bias;
};

/// [batch, heads, length, head size], from [batch, length, heads * head size].
Slot splitByHead(Expansion& e, Slot rows) {
  const Shape shape = e.shape(rows);
  if (shape.size() != 3) throw Unsupported(cat(e.node().op, " on packed or split heads"));
  const int64_t heads = e.attributes().integer("num_heads");
  if (heads < 1) fail("its num_heads is ", heads);
  return e.transposed(e.reshaped(rows, {shape[0], shape[1], heads, shape[2] / heads}),
                      {0, 2, 1, 3});
}

/// What is added to scores of this shape to hide padding and the future. Empty if nothing is
/// hidden.
Slot hiddenKeys(Expansion& e, Slot mask, const Shape& scores, int64_t past) {
  const auto [batch, queries, keys] = std::array{scores[0], scores[2], scores[3]};
  const bool isCausal = e.attributes().integer("unidirectional") != 0 && queries > 1;
  if (!mask && !isCausal) return {};
  const bool holdsLengths = mask && e.shape(mask) == Shape{batch};
  if ((mask && !holdsLengths && e.shape(mask) != Shape{batch, keys}) ||
      (isCausal && past + queries != keys))
    throw Unsupported(cat(e.node().op, " with this form of mask"));
  const std::vector<int64_t> given = mask ? e.integers(mask) : std::vector<int64_t>{};
  const auto isPadding = [&](int64_t row, int64_t key) {
    return mask && (holdsLengths ? key >= given[row] : given[row * keys + key] <= 0);
  };
  constexpr double kFuture = std::numeric_limits<float>::lowest();
  const double filter = e.attributes().real("mask_filter_value", -10000);
  Tensor offsets(DType::F64, {batch, 1, isCausal ? queries : 1, keys});
  for (int64_t i = 0; i < offsets.size(); ++i) {
    const int64_t row = i / keys / offsets.shape()[2];
    // The first query would see nothing, and kernels differ in what it then looks at.
    if (isCausal && isPadding(row, 0))
      throw Unsupported(cat(e.node().op, " with padding in front"));
    if (isPadding(row, i % keys)) offsets.mutableAs<double>()[i] = filter;
    if (isCausal && i % keys > past + i / keys % queries) offsets.mutableAs<double>()[i] = kFuture;
  }
  return e.constant(offsets);
}

/// The three are split by head; `past` of the keys came before the first query.
Slot attend(Expansion& e, Slot query, Slot key, Slot value, int64_t past,
            const AttentionMasks& masks) {
  double scale = e.attributes().real("scale");
  if (scale == 0) scale = 1 / std::sqrt(static_cast<double>(e.shape(query).back()));
  Slot scores = e.apply("MatMul", {query, e.transposed(key, {0, 1, 3, 2})});
  scores = e.plus(e.apply("Mul", {scores, e.number(scale)}), e.operand(masks.bias));
  scores = e.plus(scores, hiddenKeys(e, e.operand(masks.padding), e.shape(scores), past));
  const Slot heads = e.apply("MatMul", {e.apply("Softmax", {scores}), value});
  const Shape shape = e.shape(heads);
  return e.reshaped(e.transposed(heads, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Slot afterPast(Expansion& e, Slot past, Slot present) {
  return past ? e.apply("Concat", {past, present}, {{"axis", int64_t{2}}}) : present;
}

struct MultiHeadAttention {
  enum Place : uint8_t { Bias = 3, Padding, ScoreBias, PastKey, PastValue, PastLength };

  static void infer(InferContext& c) {
    if (!c.has(1) || !c.has(2)) {
      // Packed: [batch, length, heads, 3, head size], or a plain query with packed keys and values.
      const Dims& query = c.dims(0);
      return c.setDims(query.size() == 5 ? Dims{query[0], query[1], query[2] * query[4]} : query);
    }
    const Dims scores = inferAttention(c, {"num_heads", "num_heads", PastKey});
    if (!c.has(PastLength)) {
      c.requireBroadcastTo(ScoreBias, scores);
      if (c.has(ScoreBias) && c.type(ScoreBias).dims && c.dims(ScoreBias).size() == 4)
        c.require(allOf({sameSize(c.dims(ScoreBias)[2], scores[2]),
                         sameSize(c.dims(ScoreBias)[3], scores[3])}),
                  "a bias for each query and each key");
      return;
    }
    // The caches are buffers of a fixed size.
    c.setDims(c.dims(PastKey, 4), 1);
    c.setDims(c.dims(PastValue, 4), 2);
  }
  static void expand(Expansion& e) {
    if (!e.operand(1) || !e.operand(2) || e.operand(PastLength))
      throw Unsupported("this form of MultiHeadAttention");
    std::array<Slot, 3> parts;
    for (int64_t i = 0, first = 0; i < 3; ++i) {
      const int64_t width = e.shape(e.operand(i)).back();
      const bool isBiased = e.operand(Bias) && e.shape(e.operand(i)).size() == 3;
      const Slot bias = isBiased ? e.sliced(e.operand(Bias), first, width) : Slot();
      parts[i] = splitByHead(e, e.plus(e.operand(i), bias));
      first += width;
    }
    const Slot key = afterPast(e, e.operand(PastKey), parts[1]);
    const Slot value = afterPast(e, e.operand(PastValue), parts[2]);
    const int64_t past = e.shape(key)[2] - e.shape(parts[1])[2];
    e.set(attend(e, parts[0], key, value, past, {Padding, ScoreBias}));
    e.set(key, 1);
    e.set(value, 2);
  }
};

/// It projects its operand to queries, keys and values itself. One tensor holds both caches.
struct ProjectingAttention {
  enum Place : uint8_t { Weights = 1, Bias, Padding, Past, ScoreBias };

  static Dims widthsOf(const Attributes& attributes, Dim all) {
    const std::vector<int64_t> stated = attributes.integers("qkv_hidden_sizes");
    if (stated.empty()) return Dims(3, floorDiv(all, 3));
    if (stated.size() != 3) fail("its qkv_hidden_sizes are ", toString(stated));
    return {stated.begin(), stated.end()};
  }
  static void inferWithPastAt(InferContext& c, size_t past) {
    const Dims input = c.dims(0, 3);
    const Dims weights = c.dims(Weights, 2);
    c.unify(input[2], weights[0], "the inner sizes of its matrices");
    const Dims widths = widthsOf(c.attributes(), weights[1]);
    const int64_t heads = c.attributes().integer("num_heads");
    if (heads < 1) fail("its num_heads is ", heads);
    c.setDims({input[0], input[1], widths[2]});
    Dim length = c.has(past) ? c.dims(past, 5)[3] : 0;
    if (c.attributes().integer("past_present_share_buffer") == 0) length = length + input[1];
    c.setDims({2, input[0], heads, length, floorDiv(widths[1], heads)}, 1);
  }
  static void infer(InferContext& c) { inferWithPastAt(c, Past); }
  static void inferQuantised(InferContext& c) {
    c.setDtype(c.dtype(Bias));
    c.setDtype(c.dtype(Bias), 1);
    inferWithPastAt(c, 8);
  }

  static void expand(Expansion& e) {
    if (e.attributes().integer("do_rotary") != 0 ||
        e.attributes().integer("past_present_share_buffer") != 0)
      throw Unsupported("this form of Attention");
    // A Gemm, as kernels start their sums at the bias.
    const Shape input = e.shape(e.operand(0));
    const int64_t all = e.shape(e.operand(Weights))[1];
    const Slot rows = e.reshaped(e.operand(0), {extentOf(input, 0, 2), input[2]});
    const Slot projected = e.reshaped(e.apply("Gemm", {rows, e.operand(Weights), e.operand(Bias)}),
                                      {input[0], input[1], all});
    std::vector<Slot> parts;
    for (int64_t first = 0; const Dim width : widthsOf(e.attributes(), all)) {
      parts.push_back(splitByHead(e, e.sliced(projected, first, width.value())));
      first += width.value();
    }
    for (int64_t i = 0; e.operand(Past) && i < 2; ++i) {
      const Slot index = e.constant(Tensor::ofInts({i}).reshaped({}));
      parts[i + 1] = afterPast(e, e.apply("Gather", {e.operand(Past), index}), parts[i + 1]);
    }
    const int64_t past = e.shape(parts[1])[2] - input[1];
    e.set(attend(e, parts[0], parts[1], parts[2], past, {Padding, ScoreBias}));
    if (!e.wants(1)) return;
    Shape both = e.shape(parts[1]);
    both.insert(both.begin(), 2);
    e.set(e.reshaped(e.apply("Concat", {parts[1], parts[2]}, {{"axis", int64_t{0}}}), both), 1);
  }
};

OpList attentionOps() {
  const OpList attentions{
      OpDef{"Attention", 3,
            [](InferContext& c) { inferAttention(c, {"q_num_heads", "kv_num_heads", 4}); }}
          .with(Trait::NeedsMore),
      defineFused<ProjectingAttention>("com.microsoft.Attention", 2),
      OpDef{"com.microsoft.QAttention", 5, ProjectingAttention::inferQuantised}.with(
          Trait::Quantises, Trait::QuantisesUnseen),
      defineFused<MultiHeadAttention>("com.microsoft.MultiHeadAttention", 1),
  };
  return allWith(attentions, Family::Matrix);
}

const OpRegistration kAttentionOps{attentionOps};

}  // namespace
}  // namespace irscope
