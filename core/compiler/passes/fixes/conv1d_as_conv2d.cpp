#include <algorithm>

#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/fix_pass.h"

namespace irscope {
namespace {

bool liftWindow(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.operand(0));
  if (!dims || dims->size() != 3) return false;
  if (node.results.size() > 1) return match.decline("it gives indices too");
  if (std::ranges::any_of(
          node.operands, [&](Value v) { return match.producer(v, "DequantizeLinear") != nullptr; }))
    return match.decline("that would part it from its quantisers");

  // The new axis is the height, of 1.
  Attributes attributes = node.attributes;
  for (const auto& [name, filler] : {std::pair{"kernel_shape", 1},
                                     {"strides", 1},
                                     {"dilations", 1},
                                     {"output_shape", 1},
                                     {"output_padding", 0}})
    if (const Shape values = attributes.integers(name); !values.empty())
      attributes.set(name, Shape{filler, values.back()});
  if (const Shape pads = attributes.integers("pads"); pads.size() == 2)
    attributes.set("pads", Shape{0, pads[0], 0, pads[1]});

  return match.replace({}, [&] {
    const Value axis = match.constant(".axis", Tensor::ofInts({2}));
    std::vector<Value> operands = node.operands;
    operands[0] = match.op("Unsqueeze", ".image", {operands[0], axis});
    if (operands.size() > 1) operands[1] = match.op("Unsqueeze", ".weight", {operands[1], axis});
    return match.op("Squeeze", ".line", {match.op(node.kind, "", operands, attributes), axis});
  });
}

FixPass conv1dAsConv2d() {
  const std::vector<std::string_view> kinds{"Conv",        "ConvTranspose",     "MaxPool",
                                            "AveragePool", "GlobalAveragePool", "GlobalMaxPool"};
  std::vector<Pattern> patterns{ofNewOps(foldConstantOp()),
                                ofNewOps({"merge-views", "", mergeViews})};
  for (const std::string_view kind : kinds)
    patterns.push_back({"window-1d-to-2d", kind, liftWindow});
  return {
      .id = "conv1d-as-conv2d",
      .title = "Rewrite 1-D convolutions and pools as 2-D ones",
      .rank = 21,
      .pass = patternPass({}, "A line is an image that is one pixel high.", std::move(patterns)),
      .removedKinds = kinds,
      .needsTarget = true};
}

const FixRegistration kConv1dAsConv2d{conv1dAsConv2d};

}  // namespace
}  // namespace irscope
