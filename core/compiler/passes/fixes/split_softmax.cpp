#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/framework/slice_bounds.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// RKNN leaves a Softmax to the CPU once its batch times its length is above this.
constexpr int64_t kLargestAtOnce = 8192;
constexpr int64_t kMostParts = 16;

bool splitBatch(const Match& match) {
  const Node& softmax = match.root();
  const auto shape = match.rewriter().type(softmax.operand(0)).staticShape();
  const int64_t axis = softmax.attributes.integer("axis", -1);
  // One from before opset 13 means the same if its axis is the last.
  if (!shape || shape->size() < 3 || (axis != -1 && axis != std::ssize(*shape) - 1)) return false;
  const int64_t batchAxis = shape->size() > 3 && shape->front() == 1 ? 1 : 0;
  const int64_t batch = (*shape)[batchAxis];
  const int64_t most = kLargestAtOnce / std::max<int64_t>(shape->back(), 1);
  if (batch <= most) return false;
  if (most == 0 || batch > most * kMostParts) return match.decline("it would take too many parts");

  return match.replace({}, [&] {
    std::vector<Value> parts;
    for (int64_t first = 0; first < batch; first += most) {
      const std::string suffix = cat(".part", parts.size());
      const Value rows = addSlice(match, suffix + ".rows", softmax.operand(0),
                                  {{batchAxis, {first, std::min(first + most, batch)}}});
      parts.push_back(match.op("Softmax", suffix, {rows}, softmax.attributes));
    }
    return match.op("Concat", ".parts", parts, {{"axis", batchAxis}});
  });
}

FixPass splitSoftmax() {
  return {.id = "split-softmax",
          .title = "Split large Softmaxes into smaller ones",
          .rank = 27,
          .pass = patternPass({}, "Each takes a part of the batch, or of an attention's heads.",
                              {{"split-softmax", "Softmax", splitBatch}}),
          .removedKinds = {"Softmax"},
          .needsTarget = true};
}

const FixRegistration kSplitSoftmax{splitSoftmax};

}  // namespace
}  // namespace irscope
