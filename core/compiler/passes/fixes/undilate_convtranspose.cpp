#include <algorithm>
#include <numeric>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

/// With zeros between its taps, along each spatial axis.
Tensor spreadOut(Tensor weights, const Shape& dilations) {
  for (size_t i = 0; i < dilations.size(); ++i) {
    Shape taps((weights.shape()[i + 2] - 1) * dilations[i] + 1, -1);
    for (size_t tap = 0; tap < taps.size(); tap += dilations[i])
      taps[tap] = static_cast<int64_t>(tap) / dilations[i];
    weights = take(weights, i + 2, taps);
  }
  return weights;
}

/// From [in, out / groups, …] to [out, in / groups, …], with the taps in reverse.
Tensor mirrored(const Tensor& weights, int64_t groups) {
  Shape shape = weights.shape();
  Shape taps(extentOf(shape, 2));
  std::iota(taps.rbegin(), taps.rend(), 0);
  const Tensor grouped = weights.reshaped({groups, shape[0] / groups, shape[1], std::ssize(taps)});
  const int64_t inputsOfGroup = shape[0] / groups;
  shape[0] = shape[1] * groups;
  shape[1] = inputsOfGroup;
  return take(transpose(grouped, {0, 2, 1, 3}), 3, taps).reshaped(shape);
}

bool undilate(const Match& match) {
  constexpr int64_t kWidestKernel = 64;
  const Node& node = match.root();
  const Shape dilations = node.attributes.integers("dilations");
  if (std::ranges::count(dilations, 1) == std::ssize(dilations)) return false;
  const Tensor* weights = match.rewriter().constant(node.operand(1));
  if (!weights || weights->size() == 0) return match.decline("its weights are not constant");

  const size_t rank = dilations.size();
  Shape pads = node.attributes.integers("pads", Shape(2 * rank, 0));
  const Shape extra = node.attributes.integers("output_padding", Shape(rank, 0));
  int64_t widest = 0;
  for (size_t i = 0; i < rank; ++i) {
    const int64_t reach = (weights->shape()[i + 2] - 1) * dilations[i];
    widest = std::max(widest, reach + 1);
    pads[i] = reach - pads[i];
    pads[i + rank] = reach - pads[i + rank] + extra[i];
  }
  const bool isConv = node.attributes.integers("strides", Shape(rank, 1)) == Shape(rank, 1) &&
                      std::ranges::min(pads) >= 0 &&
                      node.attributes.text("auto_pad", "NOTSET") == "NOTSET" &&
                      !node.attributes.has("output_shape");
  if (!isConv && widest > kWidestKernel) return match.decline("its kernel would be too large");

  return match.replace({}, [&] {
    const int64_t groups = node.attributes.integer("group", 1);
    const Tensor changed = isConv ? mirrored(*weights, groups) : spreadOut(*weights, dilations);
    Attributes attributes =
        isConv ? Attributes{{"dilations", dilations}, {"group", groups}, {"pads", pads}}
               : node.attributes;
    if (!isConv) attributes.erase("dilations");
    attributes.set("kernel_shape", Shape(changed.shape().begin() + 2, changed.shape().end()));
    std::vector<Value> operands = node.operands;
    operands[1] = match.constant(".weight", changed);
    return match.op(isConv ? "Conv" : "ConvTranspose", "", operands, attributes);
  });
}

FixPass undilateConvTranspose() {
  return {.id = "undilate-convtranspose",
          .title = "Rewrite dilated ConvTransposes",
          .rank = 23,
          .pass = patternPass({},
                              "One of stride 1 is a Conv with its kernel mirrored. Another gets "
                              "zeros between its taps.",
                              {{"undilate-convtranspose", "ConvTranspose", undilate}}),
          .removedKinds = {"ConvTranspose"},
          .needsTarget = true};
}

const FixRegistration kUndilateConvTranspose{undilateConvTranspose};

}  // namespace
}  // namespace irscope
