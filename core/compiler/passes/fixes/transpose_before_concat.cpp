#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// The head of a detector: images flattened to [N, C, H·W], joined, and turned to [N, ΣH·W, C].
bool transposeEachImage(const Match& match) {
  const Node& outer = match.root();
  if (outer.attributes.integers("perm") != Shape{0, 2, 1}) return false;
  const Node* concat = match.producer(outer.operand(0), "Concat");
  if (!concat || (concat->attributes.integer("axis") + 3) % 3 != 2) return false;
  if (match.rewriter().useCount(concat->result()) > 1)
    return match.decline("the Concat has other users");

  std::vector<NodeId> matched{concat->id};
  std::vector<Value> images;
  for (const Value part : concat->operands) {
    const Node* reshape = match.producer(part, "Reshape");
    const Dims* image = reshape ? match.dims(reshape->operand(0)) : nullptr;
    const Dims* flat = match.dims(part);
    if (!image || !flat || image->size() != 4 ||
        !std::equal(flat->begin(), flat->begin() + 2, image->begin()) || !(*image)[1].isStatic() ||
        !match.isNeverEmpty((*image)[0] * (*image)[1]))
      return match.decline("not every part is an image with its pixels flattened");
    matched.push_back(reshape->id);
    images.push_back(reshape->operand(0));
  }
  return match.replace(matched, [&] {
    const int64_t channels = (*match.dims(images[0]))[1].value();
    const Value shape = match.constant(".shape", Tensor::ofInts({0, -1, channels}));
    std::vector<Value> parts;
    for (const Value image : images) {
      const Value pixels =
          match.op("Transpose", cat(".nhwc", parts.size()), {image}, {{"perm", Shape{0, 2, 3, 1}}});
      parts.push_back(match.op("Reshape", cat(".rows", parts.size()), {pixels, shape}));
    }
    return match.op("Concat", ".concat", parts, {{"axis", int64_t{1}}});
  });
}

FixPass transposeBeforeConcat() {
  return {.id = "transpose-before-concat",
          .title = "Transpose a head's images before they are flattened and joined",
          .rank = 25,
          .pass = patternPass({},
                              "Each image gets its channels last while it still has four axes, so "
                              "that the Reshapes keep the last axis.",
                              {{"transpose-before-concat", "Transpose", transposeEachImage}}),
          .removedKinds = {"Reshape", "Transpose", "Concat"},
          .needsTarget = true};
}

const FixRegistration kTransposeBeforeConcat{transposeBeforeConcat};

}  // namespace
}  // namespace irscope
