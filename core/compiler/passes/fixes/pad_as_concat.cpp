#include <numeric>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/framework/slice_bounds.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// With `AlongChannels`, each axis changes places with the channels while it is padded.
template <bool AlongChannels>
bool reflectPadToConcat(const Match& match) {
  constexpr int64_t kWidestBorder = 16;
  const Node& pad = match.root();
  if (pad.attributes.text("mode") != "reflect") return false;
  const auto pads = match.ints(pad.operand(1));
  const auto named = match.ints(pad.operand(3));
  const Dims* dims = match.dims(pad.operand(0));
  if (!pads || !dims || (pad.operand(3) && !named))
    return match.decline("its pads are not constant");
  const size_t count = pads->size() / 2;
  const auto axisOf = [&](size_t i) {
    const int64_t axis = named ? (*named)[i] : static_cast<int64_t>(i);
    return axis < 0 ? axis + std::ssize(*dims) : axis;
  };
  for (size_t i = 0; i < pads->size(); ++i)
    if ((*pads)[i] < 0 || lessOrEqual((*dims)[axisOf(i % count)], (*pads)[i]) == Answer::Yes)
      return match.decline("it crops, or mirrors more than once");

  return match.replace({}, [&] {
    Value value = pad.operand(0);
    for (size_t i = 0; i < count; ++i) {
      if ((*pads)[i] + (*pads)[i + count] == 0) continue;
      const int64_t axis = AlongChannels && dims->size() > 1 ? 1 : axisOf(i);
      const std::string suffix = cat(".axis", axisOf(i));
      const auto swapAxes = [&](std::string_view step) {
        if (axis == axisOf(i)) return;
        Shape order(dims->size());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[axis], order[axisOf(i)]);
        value = match.op("Transpose", cat(suffix, step), {value}, {{"perm", order}});
      };
      swapAxes(".turn");
      std::vector<Value> parts;
      // Row by row where the border is narrow, since many targets lack negative steps.
      const auto mirror = [&](int64_t first, int64_t rows) {
        const int64_t width = rows > kWidestBorder ? rows : 1;
        for (int64_t row = first; row > first - rows; row -= width)
          parts.push_back(addSlice(match, cat(suffix, ".part", parts.size()), value,
                                   {{axis, width == 1 ? SliceBounds{row, row + 1}
                                                      : SliceBounds{row, row - width, -1}}}));
      };
      mirror((*pads)[i], (*pads)[i]);
      parts.push_back(value);
      mirror(-2, (*pads)[i + count]);
      value = match.op("Concat", suffix, parts, {{"axis", axis}});
      swapAxes(".back");
    }
    return value;
  });
}

FixPass padAsConcat() {
  return {.id = "pad-as-concat",
          .title = "Rewrite reflect Pads as Slice and Concat",
          .rank = 30,
          .pass = patternPass({}, "The mirrored border is sliced from the tensor and joined on.",
                              {{"pad-to-concat", "Pad", reflectPadToConcat<false>}}),
          .removedKinds = {"Pad"}};
}

FixPass padAsChannelConcat() {
  return {
      .id = "pad-as-channel-concat",
      .title = "Rewrite reflect Pads as Slice and Concat along the channels",
      .rank = 31,
      .pass = patternPass(
          {},
          "For a target that joins only channels, each padded axis is transposed there and back.",
          {{"pad-to-concat", "Pad", reflectPadToConcat<true>}}),
      .removedKinds = {"Pad"},
      .needsTarget = true};
}

const FixRegistration kPadAsConcat{padAsConcat};
const FixRegistration kPadAsChannelConcat{padAsChannelConcat};

}  // namespace
}  // namespace irscope
