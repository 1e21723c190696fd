#include "core/compiler/ops/grouped_attention.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {

GroupedAttention::GroupedAttention(const Node& op, const Shape& query, int64_t total)
    : batch(query[0]),
      length(query[1]),
      heads(op.attributes.integer("num_heads")),
      keyHeads(op.attributes.integer("kv_num_heads")),
      total(total),
      isPacked(!op.operand(grouped::Key)),
      rotates(op.attributes.integer("do_rotary") != 0),
      isInterleaved(op.attributes.integer("rotary_interleaved") != 0) {
  if (heads < 1 || keyHeads < 1 || heads % keyHeads != 0)
    fail("its ", heads, " heads cannot share ", keyHeads, " heads of keys");
  const int64_t all = isPacked ? heads + 2 * keyHeads : heads;
  if (query[2] % all != 0) fail("a width of ", query[2], " does not hold ", all, " heads");
  headSize = query[2] / all;
  scale = op.attributes.real("scale");
  if (scale == 0) scale = 1 / std::sqrt(static_cast<double>(headSize));
  // Releases of ONNX Runtime differ by one in where a window starts.
  const int64_t window = op.attributes.integer("local_window_size", -1);
  const auto later =
      std::span(op.operands).subspan(std::min<size_t>(op.operands.size(), grouped::Positions + 1));
  if ((window >= 0 && window < total) || op.attributes.real("softcap") != 0 ||
      op.attributes.integer("smooth_softmax") == 1 || op.attributes.integer("qk_output") != 0 ||
      std::ranges::any_of(later, [](Value value) { return static_cast<bool>(value); }))
    throw Unsupported("this form of GroupQueryAttention");
}

int64_t GroupedAttention::pastOf(int64_t lastKey, int64_t room) const {
  const int64_t past = length == total ? 0 : lastKey + 1 - length;
  if (lastKey < 0 || lastKey >= total || past < 0 || past > room)
    fail("its seqlens_k holds ", lastKey, ", which does not suit ", counted(length, "new key"),
         ", a past of ", room, " and a total of ", total);
  return past;
}

Shape rotatedHeadsOf(const Attributes& attributes, const Shape& input, const Shape& table) {
  if (table.size() != 2 || table[1] < 1 || (input.size() != 3 && input.size() != 4))
    fail("it cannot rotate ", toString(input), " by a table ", toString(table));
  const int64_t stated = attributes.integer("rotary_embedding_dim");
  const int64_t heads = attributes.integer("num_heads");
  if ((stated != 0 && stated != 2 * table[1]) || attributes.integer("is_packed_batching") != 0)
    throw Unsupported("this form of RotaryEmbedding");
  const int64_t size = input.size() == 4          ? input[3]
                       : stated != 0 && heads > 0 ? input[2] / heads
                                                  : 2 * table[1];
  if (size < 2 * table[1] || (input.size() == 3 && input[2] % size != 0))
    fail("a table ", toString(table), " does not suit the heads of ", toString(input));
  return input.size() == 4 ? input : Shape{input[0], input[1], input[2] / size, size};
}

std::vector<int64_t> rotaryPositions(std::vector<int64_t> given, int64_t batch, int64_t length,
                                     int64_t tableRows) {
  if (given.size() == 1) {
    const int64_t first = std::min(given[0], tableRows);
    given.resize(batch * length);
    for (int64_t i = 0; i < batch * length; ++i) given[i] = first + i % length;
  }
  if (std::ssize(given) != batch * length)
    fail("it has ", given.size(), " positions for ", batch * length, " tokens");
  for (const int64_t position : given)
    if (position < 0 || position >= tableRows)
      fail("the position ", position, " is not among its table's ", tableRows);
  return given;
}

}  // namespace irscope
