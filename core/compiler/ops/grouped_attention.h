#pragma once

#include "core/compiler/ir/node.h"

// What the definitions of ONNX Runtime's decoder ops share with their kernels.

namespace irscope {

/// The operands of a GroupQueryAttention.
namespace grouped {
enum Place : uint8_t {
  Query,
  Key,
  Value,
  PastKey,
  PastValue,
  LastKeys,
  Total,
  Cosines,
  Sines,
  Positions
};
}  // namespace grouped

struct GroupedAttention {
  /// `total` is the length of the longest sequence, with its past. Throws `Unsupported` for a form
  /// that we do not compute.
  GroupedAttention(const Node& op, const Shape& query, int64_t total);

  /// How many keys came before the first query, for an element of `LastKeys`. Throws an `Error` if
  /// a cache of `room` keys cannot hold them.
  int64_t pastOf(int64_t lastKey, int64_t room) const;

  int64_t batch;
  int64_t length;
  int64_t heads;
  int64_t keyHeads;
  int64_t headSize = 0;
  int64_t total;
  double scale = 1;
  bool isPacked;
  bool rotates;
  bool isInterleaved;
};

/// The operand of a RotaryEmbedding as [batch, length, heads, head size], in its own order if it
/// has four axes. Throws an `Error` if the tables do not suit it.
Shape rotatedHeadsOf(const Attributes& attributes, const Shape& input, const Shape& table);

/// One for each member of the batch and each place; a single position is that of the first place.
std::vector<int64_t> rotaryPositions(std::vector<int64_t> given, int64_t batch, int64_t length,
                                     int64_t tableRows);

}  // namespace irscope
