#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

bool scalarIndexToVector(const Match& match) {
  const Node& gather = match.root();
  const Dims* data = match.dims(gather.operand(0));
  const Dims* index = match.dims(gather.operand(1));
  if (!data || !index || !index->empty()) return false;
  const int64_t named = gather.attributes.integer("axis");
  const int64_t axis = named < 0 ? named + std::ssize(*data) : named;
  return match.replace({}, [&] {
    const Tensor* known = match.rewriter().constant(gather.operand(1));
    const Value indices =
        known ? match.constant(".indices", known->reshaped({1}))
              : match.op("Unsqueeze", ".indices",
                         {gather.operand(1), match.constant(".first", Tensor::ofInts({0}))});
    const Value picked = match.op("Gather", "", {gather.operand(0), indices}, {{"axis", axis}});
    return match.op("Squeeze", ".squeeze",
                    {picked, match.constant(".axis", Tensor::ofInts({axis}))});
  });
}

FixPass vectorGather() {
  return {
      .id = "vector-gather",
      .title = "Give Gathers a vector of one index for a scalar",
      .rank = 22,
      .pass = patternPass({}, "A Squeeze then drops the axis that the scalar would have dropped.",
                          {{"scalar-gather-to-vector", "Gather", scalarIndexToVector}}),
      .removedKinds = {"Gather"},
      .needsTarget = true};
}

const FixRegistration kVectorGather{vectorGather};

}  // namespace
}  // namespace irscope
