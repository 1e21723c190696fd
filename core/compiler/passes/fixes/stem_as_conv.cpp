#include <algorithm>

#include "core/compiler/ops/slicing.h"
#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/passes/framework/slice_bounds.h"

namespace irscope {
namespace {

/// One operand of the Concat: every `step`-th pixel of `source`, from `offset` on.
struct Phase {
  Value source;
  Shape offset{0, 0};
  Shape step{1, 1};
};

std::optional<Phase> phaseOf(const Match& match, Value value, std::vector<NodeId>& matched) {
  Phase phase;
  SlicedAxes all;
  while (const Node* slice = match.producer(value, "Slice")) {
    const auto bounds = constantBounds(match, *slice);
    if (!bounds ||
        std::ranges::any_of(*bounds, [&](const auto& axis) { return !all.insert(axis).second; }))
      return std::nullopt;
    matched.push_back(slice->id);
    value = slice->operand(0);
    if (all.contains(2) && all.contains(3)) break;
  }
  const Dims* dims = match.dims(value);
  if (all.empty() || !dims || dims->size() != 4) return std::nullopt;
  for (const auto& [axis, bounds] : all) {
    const auto range = resolveSlice((*dims)[axis], bounds.start, bounds.end, bounds.step);
    if (axis < 2 && (!range || range->count != (*dims)[axis] || bounds.step != 1))
      return std::nullopt;
    if (axis < 2) continue;
    if (bounds.start < 0 || bounds.start >= bounds.step || bounds.step > 16) return std::nullopt;
    phase.offset[axis - 2] = bounds.start;
    phase.step[axis - 2] = bounds.step;
  }
  phase.source = value;
  return phase;
}

bool sliceStemToConv(const Match& match) {
  const Node& concat = match.root();
  const Dims* joined = match.dims(concat.result());
  const int64_t axis = concat.attributes.integer("axis");
  if (!joined || joined->size() != 4 || (axis != 1 && axis != -3)) return false;

  std::vector<NodeId> slices;
  std::vector<Phase> phases;
  for (const Value operand : concat.operands) {
    const auto phase = phaseOf(match, operand, slices);
    if (!phase)
      return !slices.empty() &&
             match.decline("not every operand is a strided Slice with constant bounds");
    phases.push_back(*phase);
    if (phase->source != phases[0].source || phase->step != phases[0].step)
      return match.decline("its Slices differ in their source or their steps");
  }
  const Type& source = match.rewriter().type(phases[0].source);
  const Shape& step = phases[0].step;
  const Dims& dims = *source.dims;
  if (!dims[1].isStatic() || !isFloat(source.dtype))
    return match.decline("its source is not a float image with known channels");
  for (size_t i = 0; i < 2; ++i) {
    const auto hasFullCount = [&](Value operand) {
      return equal((*match.dims(operand))[i + 2], floorDiv(dims[i + 2], step[i])) == Answer::Yes;
    };
    // The Concat makes all counts equal, so one that is right suffices.
    if (std::ranges::none_of(concat.operands, hasFullCount))
      return match.decline("its Slices do not cover the whole image in full steps");
  }

  const int64_t channels = dims[1].value();
  const Shape shape{channels * std::ssize(phases), channels, step[0], step[1]};
  std::vector<double> weights(elementCount(shape));
  for (int64_t filter = 0; filter < shape[0]; ++filter) {
    const Shape& offset = phases[filter / channels].offset;
    weights[((filter * channels + filter % channels) * step[0] + offset[0]) * step[1] + offset[1]] =
        1;
  }
  return match.replace(slices, [&] {
    return match.op("Conv", "",
                    {phases[0].source,
                     match.constant(".weight", Tensor::fromDoubles(source.dtype, shape, weights))},
                    {{"kernel_shape", step}, {"strides", step}});
  });
}

FixPass stemAsConv() {
  return {.id = "stem-as-conv",
          .title = "Rewrite the strided-slice stem as a convolution",
          .rank = 10,
          .pass = patternPass({},
                              "Strided Slices that are joined along the channels pick pixels as a "
                              "strided Conv with one-hot weights does.",
                              {{"slices-to-conv", "Concat", sliceStemToConv}}),
          .removedKinds = {"Slice"}};
}

const FixRegistration kStemAsConv{stemAsConv};

}  // namespace
}  // namespace irscope
