#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

/// Results: the state at every step, the last state, and for LSTM the last cell.
void inferRecurrent(InferContext& c) {
  const bool batchFirst = c.attributes().integer("layout") != 0;
  const Dims input = c.dims(0, 3);
  const Dim steps = input[batchFirst ? 1 : 0];
  const Dim batch = input[batchFirst ? 0 : 1];
  const Dim directions = c.attributes().text("direction") == "bidirectional" ? 2 : 1;
  const Dim hidden = c.attributes().has("hidden_size") ? Dim(c.attributes().integer("hidden_size"))
                                                       : c.dims(2, 3)[2];
  c.setDims(batchFirst ? Dims{batch, steps, directions, hidden}
                       : Dims{steps, directions, batch, hidden});
  const Dims last = batchFirst ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  c.setDims(last, 1);
  c.setDims(last, 2);
}

}  // namespace

OpList recurrentOps() {
  return {{"RNN", 3, inferRecurrent}, {"GRU", 3, inferRecurrent}, {"LSTM", 3, inferRecurrent}};
}

}  // namespace irscope
