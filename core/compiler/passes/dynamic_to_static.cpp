#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/passes/framework/pattern.h"

namespace irscope {
namespace {

bool replaceKnownValue(const Match& match) {
  const Node& node = match.root();
  const auto& contents = node.results[0].type.contents;
  if (node.results.size() != 1 || !contents || !contents->exact) return false;
  const auto isLayer = [&](NodeId user) {
    return descriptionOf(match.rewriter().node(user)).fusion == Fusion::Producer;
  };
  if (node.is("DequantizeLinear") &&
      std::ranges::any_of(match.rewriter().users(node.result()), isLayer))
    return match.decline("its weights are to stay quantised");
  return match.replace({}, [&] { return match.constant("", contents->exact); });
}

/// A target shape can say "as the operand" with 0, and "whatever is left" with one -1.
bool makeReshapeStatic(const Match& match) {
  const Node& reshape = match.root();
  const Dims* from = match.dims(reshape.operand(0));
  const Dims* to = match.dims(reshape.result());
  if (match.rewriter().constant(reshape.operand(1)) || !from || !to) return false;
  if (!match.rewriter().type(reshape.operand(1)).contents)
    return match.decline("inference does not know the contents of its target shape");

  std::vector<int64_t> target;
  size_t free = 0;
  bool copiesUnknown = false;
  for (const Dim size : *to) {
    const size_t axis = target.size();
    const bool copies = axis < from->size() && equal(size, (*from)[axis]) == Answer::Yes;
    if (size == Dim(0) && !copies) return match.decline("its result is empty");
    target.push_back(size.isStatic() ? size.value() : copies ? 0 : -1);
    free += target.back() == -1 ? 1 : 0;
    copiesUnknown |= copies && !match.isNeverEmpty(size);
  }
  if (free > 1) return match.decline("more than one size of its target shape is computed");
  if (free == 1 && copiesUnknown) return match.decline("a -1 has no meaning beside a size of 0");
  return match.rewrite({}, [&] {
    const Value shape = match.constant(".shape", Tensor::ofInts(target));
    match.rewriter().update(reshape.id, [&](Node& node) {
      node.operands[1] = shape;
      node.attributes.erase("allowzero");
    });
  });
}

/// Shape arithmetic that inference could follow need not run.
Pass dynamicToStatic(const PipelineOptions& /*options*/) {
  return patternPass(
      "dynamic-to-static", "Replaces shape operands whose contents inference knows with constants.",
      {{"known-value", "", replaceKnownValue}, {"static-reshape", "Reshape", makeReshapeStatic}});
}

const PassRegistration kDynamicToStatic{dynamicToStatic};

}  // namespace
}  // namespace irscope
