#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/grouped_attention.h"

// The rotary positions and the attention of ONNX Runtime's decoders.

namespace irscope {
namespace {

std::vector<int64_t> countingFrom(int64_t first, int64_t count, int64_t step = 1) {
  std::vector<int64_t> numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

Slot picked(Expansion& e, Slot slot, size_t axis, const std::vector<int64_t>& indices) {
  return e.moved(slot, [&](const Tensor& tensor) { return take(tensor, axis, indices); });
}

struct Rotation {
  Slot cosines;
  Slot sines;
  std::vector<int64_t> positions;
  bool isInterleaved = false;

  /// Of [batch, heads, length, head size].
  Slot applyTo(Expansion& e, Slot heads) const {
    const Shape shape = e.shape(heads);
    const int64_t half = e.shape(cosines).back();
    if (e.shape(cosines).size() != 2 || e.shape(sines) != e.shape(cosines) || 2 * half > shape[3])
      fail("its tables do not suit heads of ", shape[3]);
    const auto atPositions = [&](Slot table) {
      return e.reshaped(picked(e, table, 0, positions), {shape[0], 1, shape[2], half});
    };
    const Slot cosine = atPositions(cosines);
    const Slot sine = atPositions(sines);
    const Slot a = picked(e, heads, 3, countingFrom(0, half, isInterleaved ? 2 : 1));
    const Slot b =
        picked(e, heads, 3, countingFrom(isInterleaved ? 1 : half, half, isInterleaved ? 2 : 1));
    std::vector parts{e.apply("Sub", {e.apply("Mul", {a, cosine}), e.apply("Mul", {b, sine})}),
                      e.apply("Add", {e.apply("Mul", {b, cosine}), e.apply("Mul", {a, sine})})};
    if (2 * half < shape[3]) parts.push_back(e.sliced(heads, 2 * half, shape[3] - 2 * half));
    std::vector<int64_t> order = countingFrom(0, shape[3]);
    for (int64_t i = 0; isInterleaved && i < 2 * half; ++i) order[i] = i / 2 + i % 2 * half;
    return picked(e, e.apply("Concat", parts, {{"axis", int64_t{3}}}), 3, order);
  }
};

struct RotaryEmbedding {
  static void infer(InferContext& c) { inferSameShape(c); }
  static void expand(Expansion& e) {
    const Shape input = e.shape(e.operand(0));
    const Shape table = e.shape(e.operand(2));
    const Shape split = rotatedHeadsOf(e.attributes(), input, table);
    const Shape order = input.size() == 4 ? Shape{0, 1, 2, 3} : Shape{0, 2, 1, 3};
    const Rotation rotation{
        e.operand(2), e.operand(3),
        rotaryPositions(e.integers(e.operand(1)), split[0], split[order[2]], table[0]),
        e.attributes().integer("interleaved") != 0};
    const Slot rotated = rotation.applyTo(e, e.transposed(e.reshaped(e.operand(0), split), order));
    e.set(e.reshaped(e.transposed(rotated, order), input));
  }
};

class GroupQueryAttention {
 public:
  static void infer(InferContext& c) {
    const int64_t heads = c.attributes().integer("num_heads");
    const int64_t keyHeads = c.attributes().integer("kv_num_heads");
    const Dims query = c.dims(0, 3);
    const Dim headSize = floorDiv(query[2], c.has(1) ? Dim(heads) : Dim(keyHeads) * 2 + heads);
    c.setDims({query[0], query[1], headSize * heads});
    // The cache is either a buffer of fixed size or grows to the total length.
    const Dim total = c.sizeFrom(6, c.value(6), "the elements of its total length");
    const Dims present{query[0], keyHeads, c.has(3) ? maxOf(c.dims(3, 4)[2], total) : total,
                       headSize};
    for (const size_t result : {1, 2})
      c.setType(Type::tensor(c.dtype(c.has(3) ? 3 : 0), present), result);
  }

  static void expand(Expansion& e) {
    if (!e.operand(grouped::LastKeys) || !e.operand(grouped::Total)) fail("it lacks its lengths");
    GroupQueryAttention(e).attend();
  }

 private:
  explicit GroupQueryAttention(Expansion& e)
      : e_(e),
        form_(e.node(), e.shape(e.operand(0)), e.integers(e.operand(grouped::Total)).at(0)),
        room_(e.operand(grouped::PastKey) ? e.shape(e.operand(grouped::PastKey))[2] : 0),
        keys_(std::max(room_, form_.total)) {
    for (const int64_t last : e.integers(e.operand(grouped::LastKeys))) {
      pasts_.push_back(form_.pastOf(last, room_));
      // What a padded place gives is not specified.
      if (last + 1 < form_.length) throw Unsupported("GroupQueryAttention on a padded prompt");
    }
    if (std::ssize(pasts_) != form_.batch)
      fail("it needs a length for each of ", form_.batch, " sequences");
  }

  /// `firstHead` is its place in a packed operand.
  Slot split(grouped::Place place, int64_t firstHead, int64_t heads) const {
    const Slot rows = form_.isPacked ? e_.sliced(e_.operand(0), firstHead * form_.headSize,
                                                 heads * form_.headSize)
                                     : e_.operand(place);
    const Slot byHead = e_.transposed(
        e_.reshaped(rows, {form_.batch, form_.length, heads, form_.headSize}), {0, 2, 1, 3});
    if (!form_.rotates || place == grouped::Value) return byHead;
    std::vector<int64_t> positions;
    for (const int64_t past : pasts_)
      for (const int64_t position : countingFrom(past, form_.length)) positions.push_back(position);
    if (e_.operand(grouped::Positions)) positions = e_.integers(e_.operand(grouped::Positions));
    const Slot cosines = e_.operand(grouped::Cosines);
    return Rotation{cosines, e_.operand(grouped::Sines),
                    rotaryPositions(positions, form_.batch, form_.length, e_.shape(cosines).at(0)),
                    form_.isInterleaved}
        .applyTo(e_, byHead);
  }

  /// Each sequence's past, then what is new, then zeros.
  Slot cached(Slot past, Slot fresh) const {
    const int64_t joined = room_ + form_.length;
    std::vector<int64_t> rows;
    for (int64_t head = 0; head < form_.batch * form_.keyHeads; ++head) {
      const int64_t before = pasts_[head / form_.keyHeads];
      for (int64_t key = 0; key < keys_; ++key)
        rows.push_back(key >= before + form_.length
                           ? -1
                           : head * joined + key + (key < before ? 0 : room_ - before));
    }
    const Slot all = room_ > 0 ? e_.apply("Concat", {past, fresh}, {{"axis", int64_t{2}}}) : fresh;
    return e_.reshaped(
        picked(e_, e_.reshaped(all, {form_.batch * form_.keyHeads * joined, form_.headSize}), 0,
               rows),
        {form_.batch, form_.keyHeads, keys_, form_.headSize});
  }

  void attend() const {
    const Slot key =
        cached(e_.operand(grouped::PastKey), split(grouped::Key, form_.heads, form_.keyHeads));
    const Slot value = cached(e_.operand(grouped::PastValue),
                              split(grouped::Value, form_.heads + form_.keyHeads, form_.keyHeads));
    // The queries of the heads that share their keys are rows of one product.
    const int64_t rows = form_.heads / form_.keyHeads * form_.length;
    const Slot query = e_.reshaped(split(grouped::Query, 0, form_.heads),
                                   {form_.batch, form_.keyHeads, rows, form_.headSize});
    Tensor future(DType::F64, {form_.batch, 1, rows, keys_});
    for (int64_t i = 0; i < future.size(); ++i)
      if (i % keys_ > pasts_[i / keys_ / rows] + i / keys_ % form_.length)
        future.mutableAs<double>()[i] = -HUGE_VAL;
    const Slot scores = e_.apply(
        "Mul",
        {e_.apply("MatMul", {query, e_.transposed(key, {0, 1, 3, 2})}), e_.number(form_.scale)});
    const Slot heads =
        e_.apply("MatMul", {e_.apply("Softmax", {e_.plus(scores, e_.constant(future))}), value});
    e_.set(e_.reshaped(
        e_.transposed(e_.reshaped(heads, {form_.batch, form_.heads, form_.length, form_.headSize}),
                      {0, 2, 1, 3}),
        {form_.batch, form_.length, form_.heads * form_.headSize}));
    e_.set(key, 1);
    e_.set(value, 2);
  }

  Expansion& e_;
  GroupedAttention form_;
  /// How many keys the past holds, and the present.
  int64_t room_;
  int64_t keys_;
  std::vector<int64_t> pasts_;
};

OpList rotaryAttentionOps() {
  return {
      defineFused<GroupQueryAttention>("com.microsoft.GroupQueryAttention", 1).with(Family::Matrix),
      OpDef{"RotaryEmbedding", 3, inferSameShape}.with(Trait::NeedsMore, Family::Elementwise),
      defineFused<RotaryEmbedding>("com.microsoft.RotaryEmbedding", 4).with(Family::Elementwise)};
}

const OpRegistration kRotaryAttentionOps{rotaryAttentionOps};

}  // namespace
}  // namespace irscope
