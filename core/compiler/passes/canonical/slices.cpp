#include <algorithm>

#include "core/compiler/ops/slicing.h"
#include "core/compiler/passes/canonical/patterns.h"
#include "core/compiler/passes/framework/slice_bounds.h"

namespace irscope {
namespace {

/// What `outer` takes of what `inner` takes of an axis. Empty unless its extent is static.
std::optional<SliceBounds> composed(Dim extent, SliceBounds inner, SliceBounds outer) {
  const auto isPlain = [&](SliceBounds b) { return b.step > 0 && b.step <= extent.value(); };
  if (!extent.isStatic() || !isPlain(inner) || !isPlain(outer)) return std::nullopt;
  const SliceRange first = *resolveSlice(extent, inner.start, inner.end, inner.step);
  const SliceRange second = *resolveSlice(first.count, outer.start, outer.end, outer.step);
  const Dim start = first.start + second.start * inner.step;
  const Dim step = Dim(inner.step) * outer.step;
  return SliceBounds{start.value(), (start + second.count * step).value(), step.value()};
}

bool mergeSlices(const Match& match) {
  const Node* inner = match.producer(match.root().operand(0), "Slice");
  if (!inner) return false;
  auto merged = constantBounds(match, *inner);
  const auto outer = constantBounds(match, match.root());
  if (!merged || !outer) return match.decline("the bounds are not all constant");
  for (const auto& [axis, bounds] : *outer) {
    if (merged->emplace(axis, bounds).second) continue;
    const auto both = composed((*match.dims(inner->operand(0)))[axis], merged->at(axis), bounds);
    if (!both) return match.decline("both slice one axis, backwards or of unknown size");
    (*merged)[axis] = *both;
  }
  return match.replace({inner->id},
                       [&] { return addSlice(match, "", inner->operand(0), *merged); });
}

int64_t axisOf(const Node& concat, const Dims& dims) {
  const int64_t axis = concat.attributes.integer("axis");
  return axis < 0 ? axis + std::ssize(dims) : axis;
}

/// Takes in the operands of an inner Concat on the same axis, and drops empty ones.
bool flattenConcat(const Match& match) {
  const Node& node = match.root();
  const Dims* dims = match.dims(node.result());
  if (!dims) return false;
  const int64_t axis = axisOf(node, *dims);
  // The last of a chain takes it all in at once; link by link, that would be quadratic.
  if (match.rewriter().useCount(node.result()) == 1) {
    const Node& user = match.rewriter().node(match.rewriter().users(node.result()).front());
    if (user.is("Concat") && match.dims(user.result()) && axisOf(user, *dims) == axis) return false;
  }
  std::vector<Value> operands;
  std::vector<NodeId> absorbed;
  for (std::vector open(node.operands.rbegin(), node.operands.rend()); !open.empty();) {
    const Value operand = open.back();
    open.pop_back();
    const Node* inner =
        match.rewriter().useCount(operand) == 1 ? match.producer(operand, "Concat") : nullptr;
    if (inner && axisOf(*inner, *dims) == axis) {
      open.insert(open.end(), inner->operands.rbegin(), inner->operands.rend());
      absorbed.push_back(inner->id);
    } else if (!match.dims(operand) || (*match.dims(operand))[axis] != Dim(0)) {
      operands.push_back(operand);
    }
  }
  if (operands == node.operands || operands.empty()) return false;
  return match.rewrite(absorbed, [&] {
    match.rewriter().update(node.id, [&](Node& concat) { concat.operands = operands; });
  });
}

/// A Slice that takes back exactly one operand of a Concat.
bool sliceOfConcat(const Match& match) {
  const Node* concat = match.producer(match.root().operand(0), "Concat");
  const auto bounds = concat ? constantBounds(match, match.root()) : std::nullopt;
  if (!bounds || bounds->size() != 1) return false;
  const Dims& dims = *match.dims(concat->result());
  const auto& [axis, taken] = *bounds->begin();
  if (axis != axisOf(*concat, dims) || taken.step != 1) return false;
  const auto range = resolveSlice(dims[axis], taken.start, taken.end, 1);
  Dim offset = 0;
  for (const Value part : concat->operands) {
    if (!range || !match.dims(part)) return false;
    if (equal(offset, range->start) == Answer::Yes && keepsShape(match, part))
      return match.replace({concat->id}, [&] { return part; });
    offset = offset + (*match.dims(part))[axis];
  }
  return false;
}

}  // namespace

std::vector<Pattern> slicePatterns() {
  return {{"merge-slices", "Slice", mergeSlices},
          {"slice-of-concat", "Slice", sliceOfConcat},
          {"flatten-concat", "Concat", flattenConcat}};
}

}  // namespace irscope
