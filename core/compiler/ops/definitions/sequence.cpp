#include <algorithm>

#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/merge.h"

namespace irscope {
namespace {

Type listOf(DType dtype, std::vector<Type> members) {
  return {.kind = TypeKind::Sequence, .dtype = dtype, .members = std::move(members)};
}

/// Covers every member of the first operand, and `extra`.
Type anyMember(InferContext& c, const Type& extra = {}) {
  const Origin origin{c.node().id, Cause::Data, "the members of its sequence differ in shape"};
  const auto fresh = [&](const Origin& from) { return c.unknown(from); };
  const Type member = mergeTypes(elementOf(c.type(0), origin, fresh), extra, origin, fresh);
  return member.isTyped() ? member : Type::unranked(c.dtype(0), origin);
}

void inferConstruct(InferContext& c) {
  std::vector<Type> members;
  members.reserve(c.operandCount());
  for (size_t i = 0; i < c.operandCount(); ++i) members.push_back(c.type(i));
  c.setType(listOf(c.dtype(0), std::move(members)));
}

void inferEmpty(InferContext& c) {
  c.setType(listOf(dtypeFromOnnx(c.attributes().integer("dtype", 1)), {}));
}

void inferInsert(InferContext& c) {
  std::vector<Type> members = c.type(0).members;
  const Dim position = c.has(2) ? c.value(2) : Dim(std::ssize(members));
  if (!c.type(0).listsMembers() || !position.isStatic())
    return c.setType(sequenceOf(anyMember(c, c.type(1))));
  const int64_t size = std::ssize(members);
  members.insert(
      members.begin() + (position == Dim(size) ? size : normalizeIndex(position.value(), size)),
      c.type(1));
  c.setType(listOf(c.dtype(1), std::move(members)));
}

void inferAt(InferContext& c) {
  const std::vector<Type>& members = c.type(0).members;
  if (!c.type(0).listsMembers() || !c.value(1).isStatic()) return c.setType(anyMember(c));
  c.setType(members[normalizeIndex(c.value(1).value(), std::ssize(members))]);
}

void inferLength(InferContext& c) {
  c.setType(Type::tensor(DType::I64, {}));
  if (c.type(0).listsMembers()) c.setValues({std::ssize(c.type(0).members)});
}

void inferSplit(InferContext& c) {
  if (!c.type(0).dims) return c.setType(sequenceOf(c.type(0)));
  Dims dims = c.dims(0);
  const size_t axis = normalizeAxis(c.attributes().integer("axis"), dims.size());
  const Dim extent = dims[axis];
  const auto member = [&](Dim size) {
    Dims own = dims;
    own[axis] = size;
    if (!c.has(1) && c.attributes().integer("keepdims", 1) == 0) own.erase(own.begin() + axis);
    return Type::tensor(c.dtype(0), std::move(own));
  };

  std::optional<Dims> sizes;
  const bool isChunked = !c.has(1) || (c.type(1).dims && c.dims(1).empty());
  const Dim chunk = !c.has(1) ? Dim(1) : isChunked ? c.value(1) : Dim::unknown();
  if (!isChunked) {
    sizes = c.shapeFrom(1, "its sizes");
  } else if (const Dim count = ceilDiv(extent, chunk);
             count.isStatic() && count.value() > 0 && count.value() <= kMaxContents) {
    sizes = Dims(count.value(), chunk);
    sizes->back() = extent - chunk * (count - 1);
  }
  if (!sizes)
    return c.setType(sequenceOf(member(chunk == Dim(1) ? chunk : c.unknownFrom(1, "its sizes"))));
  std::vector<Type> members(sizes->size());
  std::ranges::transform(*sizes, members.begin(), member);
  c.setType(listOf(c.dtype(0), std::move(members)));
}

void inferConcat(InferContext& c) {
  const Type& sequence = c.type(0);
  const bool isListed =
      !sequence.members.empty() && std::ranges::all_of(sequence.members, [&](const Type& member) {
        return member.dims && member.dims->size() == sequence.members[0].dims->size();
      });
  const Type first = isListed ? sequence.members.front() : anyMember(c);
  if (!first.dims) return c.setType(first);
  Dims dims = *first.dims;
  const bool stacks = c.attributes().integer("new_axis") != 0;
  const size_t axis = normalizeAxis(c.attributes().integer("axis"), dims.size() + (stacks ? 1 : 0));
  if (stacks) dims.insert(dims.begin() + axis, 1);
  dims[axis] = isListed ? 0 : c.unknownFrom(0, "the members of its sequence");
  for (size_t i = 0; isListed && i < sequence.members.size(); ++i)
    dims[axis] = dims[axis] + (stacks ? Dim(1) : (*sequence.members[i].dims)[axis]);
  c.setType(Type::tensor(first.dtype, std::move(dims)));
}

OpList sequenceOps() {
  return allWith(
      {
          {"SequenceConstruct", 1, inferConstruct},
          {"SequenceEmpty", 0, inferEmpty},
          {"SequenceInsert", 2, inferInsert},
          {"SequenceErase", 1, [](InferContext& c) { c.setType(sequenceOf(anyMember(c))); }},
          {"SequenceAt", 2, inferAt},
          {"SequenceLength", 1, inferLength},
          OpDef{"SplitToSequence", 1, inferSplit}.with(Trait::NeedsMore),
          {"ConcatFromSequence", 1, inferConcat},
      },
      Family::Control);
}

const OpRegistration kSequenceOps{sequenceOps};

}  // namespace
}  // namespace irscope
