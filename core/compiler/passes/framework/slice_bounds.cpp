#include "core/compiler/passes/framework/slice_bounds.h"

#include "core/support/text.h"

namespace irscope {

std::optional<SlicedAxes> constantBounds(const Match& match, const Node& slice) {
  const auto starts = match.ints(slice.operand(1));
  const auto ends = match.ints(slice.operand(2));
  const auto axes = match.ints(slice.operand(3));
  const auto steps = match.ints(slice.operand(4));
  const Dims* dims = match.dims(slice.operand(0));
  if (!starts || !ends || !dims || (slice.operand(3) && !axes) || (slice.operand(4) && !steps))
    return std::nullopt;
  SlicedAxes sliced;
  for (int64_t i = 0; i < std::ssize(*starts); ++i) {
    const int64_t axis = axes ? (*axes)[i] : i;
    sliced[axis < 0 ? axis + std::ssize(*dims) : axis] = {(*starts)[i], (*ends)[i],
                                                          steps ? (*steps)[i] : 1};
  }
  return sliced;
}

Value addSlice(const Match& match, std::string_view suffix, Value source, const SlicedAxes& axes) {
  std::vector<int64_t> starts;
  std::vector<int64_t> ends;
  std::vector<int64_t> named;
  std::vector<int64_t> steps;
  for (const auto& [axis, bounds] : axes) {
    starts.push_back(bounds.start);
    ends.push_back(bounds.end);
    named.push_back(axis);
    steps.push_back(bounds.step);
  }
  const auto constant = [&](const char* role, const std::vector<int64_t>& values) {
    return match.constant(cat(suffix, role), Tensor::ofInts(values));
  };
  return match.op("Slice", suffix,
                  {source, constant(".starts", starts), constant(".ends", ends),
                   constant(".axes", named), constant(".steps", steps)});
}

}  // namespace irscope
