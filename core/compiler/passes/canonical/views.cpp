#include <algorithm>

#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/slicing.h"
#include "core/compiler/passes/canonical/patterns.h"

namespace irscope {
namespace {

/// Whether its result holds the elements of its first operand, in the same order.
bool isView(const Match& match, const Node& node) {
  if (node.def && node.def->fusion == Fusion::View) return true;
  const Dims* dims =
      match.producer(node.result(), "Transpose") ? match.dims(node.operand(0)) : nullptr;
  if (!dims) return false;
  std::vector<int64_t> order = permutationOf(node.attributes, dims->size());
  std::erase_if(order, [&](int64_t axis) { return (*dims)[axis] == Dim(1); });
  return std::ranges::is_sorted(order);
}

}  // namespace

bool mergeViews(const Match& match) {
  const Node& outer = match.root();
  if (!isView(match, outer)) return false;
  const Node& inner = match.rewriter().producer(outer.operand(0));
  const Dims* dims = match.dims(outer.result());
  if (!isView(match, inner) || !inner.operand(0) || !dims) return false;
  const Value source = inner.operand(0);
  if (keepsShape(match, source)) return match.replace({inner.id}, [&] { return source; });

  // In a target shape, 0 says "as the operand", and one -1 "whatever is left".
  const Dims* from = match.dims(source);
  std::vector<int64_t> target;
  bool copiesEmpty = false;
  for (const Dim size : *dims) {
    const bool copies = from && target.size() < from->size() && !size.hasUnknown() &&
                        equal(size, (*from)[target.size()]) == Answer::Yes;
    copiesEmpty |= copies && !match.isNeverEmpty(size);
    target.push_back(size.isStatic() ? size.value() : copies ? 0 : -1);
  }
  if (std::ranges::count(target, -1) > (copiesEmpty ? 0 : 1) ||
      std::ranges::count(*dims, Dim(0)) > 0)
    return match.decline("no constant shape describes its result");
  return match.replace({inner.id}, [&] {
    return match.op("Reshape", "", {source, match.constant(".shape", Tensor::ofInts(target))});
  });
}

}  // namespace irscope
