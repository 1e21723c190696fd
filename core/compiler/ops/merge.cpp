#include "core/compiler/ops/merge.h"

namespace irscope {

Type mergeTypes(const Type& a, const Type& b, const Origin& origin,
                const std::function<Dim(const Origin&)>& fresh) {
  if (a == b || !b.isTyped()) return a;
  if (!a.isTyped()) return b;
  if (a.kind == TypeKind::Sequence && b.kind == TypeKind::Sequence)
    return sequenceOf(
        mergeTypes(elementOf(a, origin, fresh), elementOf(b, origin, fresh), origin, fresh));

  Type merged{.kind = a.kind, .dtype = a.dtype == DType::Unknown ? b.dtype : a.dtype};
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) {
    merged.rankOrigin = a.rankOrigin ? a.rankOrigin : b.rankOrigin;
    if (!merged.rankOrigin) merged.rankOrigin = std::make_shared<Origin>(origin);
    return merged;
  }
  merged.dims = a.dims;
  for (size_t axis = 0; axis < a.dims->size(); ++axis) {
    const Dim x = (*a.dims)[axis];
    const Dim y = (*b.dims)[axis];
    if (equal(x, y) == Answer::Yes) continue;
    const auto earlier = x.hasUnknown() ? x.origins() : y.origins();
    (*merged.dims)[axis] = fresh(earlier.empty() ? origin : *earlier.front());
  }
  return merged;
}

Type elementOf(const Type& sequence, const Origin& origin,
               const std::function<Dim(const Origin&)>& fresh) {
  Type element;
  if (!sequence.listsMembers()) {
    element = sequence;
    element.kind = TypeKind::Tensor;
  }
  for (const Type& member : sequence.members) element = mergeTypes(element, member, origin, fresh);
  return element;
}

Type sequenceOf(Type element) {
  element.kind = TypeKind::Sequence;
  element.contents = nullptr;
  return element;
}

}  // namespace irscope
