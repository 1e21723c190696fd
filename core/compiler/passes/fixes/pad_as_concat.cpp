#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/framework/slice_bounds.h"
#include "core/support/text.h"

namespace irscope {
namespace {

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
      const int64_t axis = axisOf(i);
      std::vector<Value> parts;
      // Row by row where the border is narrow, since many targets lack negative steps.
      const auto mirror = [&](int64_t first, int64_t rows) {
        const int64_t width = rows > kWidestBorder ? rows : 1;
        for (int64_t row = first; row > first - rows; row -= width)
          parts.push_back(addSlice(match, cat(".axis", axis, ".part", parts.size()), value,
                                   {{axis, width == 1 ? SliceBounds{row, row + 1}
                                                      : SliceBounds{row, row - width, -1}}}));
      };
      mirror((*pads)[i], (*pads)[i]);
      parts.push_back(value);
      mirror(-2, (*pads)[i + count]);
      if (parts.size() > 1) value = match.op("Concat", cat(".axis", axis), parts, {{"axis", axis}});
    }
    return value;
  });
}

FixPass padAsConcat() {
  return {.id = "pad-as-concat",
          .title = "Rewrite reflect Pads as Slice and Concat",
          .rank = 30,
          .pass = patternPass({}, "The mirrored border is sliced from the tensor and joined on.",
                              {{"pad-to-concat", "Pad", reflectPadToConcat}}),
          .removedKinds = {"Pad"}};
}

const FixRegistration kPadAsConcat{padAsConcat};

}  // namespace
}  // namespace irscope
