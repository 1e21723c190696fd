#include "core/compiler/ops/definitions/definitions.h"

// Attention, and the other fused ops that transformer optimisers leave in a model.

namespace irscope {
namespace {

/// [batch, heads, length, head size], from that or from [batch, length, heads * head size].
Dims byHead(InferContext& c, size_t operand, const char* headsAttribute) {
  if (c.dims(operand).size() == 4) return c.dims(operand);
  const Dims dims = c.dims(operand, 3);
  const int64_t heads = c.attributes().integer(headsAttribute);
  if (heads < 1) fail("its ", headsAttribute, " is ", heads);
  return {dims[0], heads, dims[1], floorDiv(dims[2], heads)};
}

struct AttentionForm {
  const char* queryHeads;
  const char* keyHeads;
  size_t pastKey;
};

/// Results: the output, the keys and values with their past, and the scores.
void inferAttention(InferContext& c, const AttentionForm& form) {
  const Dims query = byHead(c, 0, form.queryHeads);
  Dims key = byHead(c, 1, form.keyHeads);
  Dims value = byHead(c, 2, form.keyHeads);
  if (c.has(form.pastKey)) key[2] = value[2] = c.dims(form.pastKey, 4)[2] + key[2];
  c.setDims(c.dims(0).size() == 4 ? Dims{query[0], query[1], query[2], value[3]}
                                  : Dims{query[0], query[2], query[1] * value[3]});
  c.setDims(key, 1);
  c.setDims(value, 2);
  c.setDims({query[0], query[1], query[2], key[2]}, 3);
}

void inferMultiHeadAttention(InferContext& c) {
  if (c.has(1) && c.has(2)) return inferAttention(c, {"num_heads", "num_heads", 6});
  // Packed: [batch, length, heads, 3, head size], or a plain query with packed keys and values.
  const Dims& query = c.dims(0);
  c.setDims(query.size() == 5 ? Dims{query[0], query[1], query[2] * query[4]} : query);
}

void inferGroupQueryAttention(InferContext& c) {
  const int64_t heads = c.attributes().integer("num_heads");
  const int64_t keyHeads = c.attributes().integer("kv_num_heads");
  const Dims query = c.dims(0, 3);
  const Dim headSize = floorDiv(query[2], c.has(1) ? Dim(heads) : Dim(keyHeads) * 2 + heads);
  c.setDims({query[0], query[1], headSize * heads});
  // The cache is either a buffer of fixed size or grows to the total length.
  const Dim total = c.sizeFrom(6, c.value(6), "the elements of its total length");
  const Dims present{query[0], keyHeads, c.has(3) ? maxOf(c.dims(3, 4)[2], total) : total,
                     headSize};
  c.setDims(present, 1);
  c.setDims(present, 2);
}

OpList attentionOps() {
  return {
      {"Attention", 3,
       [](InferContext& c) { inferAttention(c, {"q_num_heads", "kv_num_heads", 4}); }},
      {"RotaryEmbedding", 3, inferSameShape},
      {"com.microsoft.MultiHeadAttention", 1, inferMultiHeadAttention},
      {"com.microsoft.GroupQueryAttention", 1, inferGroupQueryAttention},
      {"com.microsoft.RotaryEmbedding", 4, inferSameShape},
      {"com.microsoft.Gelu", 1, inferSameShape},
      {"com.microsoft.FastGelu", 1, inferSameShape},
      {"com.microsoft.BiasGelu", 2, inferSameShape},
      {"com.microsoft.QuickGelu", 1, inferSameShape},
  };
}

const OpRegistration kAttentionOps{attentionOps};

}  // namespace
}  // namespace irscope
