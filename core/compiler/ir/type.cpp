#include "core/compiler/ir/type.h"

#include <algorithm>

#include "core/support/text.h"

namespace irscope {
namespace {

template <typename T>
bool samePointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

bool isShaped(const Type& type) {
  return type.isTyped() && type.kind != TypeKind::Other && !type.listsMembers();
}

template <typename Predicate>
bool isUnrankedOrHasDim(const Type& type, const Predicate& matches) {
  if (isShaped(type)) return !type.dims || std::ranges::any_of(*type.dims, matches);
  return std::ranges::any_of(
      type.members, [&](const Type& member) { return isUnrankedOrHasDim(member, matches); });
}

}  // namespace

Type Type::tensor(DType dtype, Dims dims) {
  return {.kind = TypeKind::Tensor, .dtype = dtype, .dims = std::move(dims)};
}

Type Type::unranked(DType dtype, const Origin& origin) {
  return {.kind = TypeKind::Tensor, .dtype = dtype, .rankOrigin = std::make_shared<Origin>(origin)};
}

Type Type::shapedLike(const Tensor& tensor) {
  return Type::tensor(tensor.dtype(), {tensor.shape().begin(), tensor.shape().end()});
}

Type Type::of(const Tensor& tensor) {
  Type type = shapedLike(tensor);
  if (tensor.size() <= kMaxContents && isNumeric(tensor.dtype()))
    type.contents = std::make_shared<Contents>(Contents{.exact = tensor});
  return type;
}

bool Type::isDynamic() const {
  return isUnrankedOrHasDim(*this, [](Dim dim) { return !dim.isStatic(); });
}

bool Type::hasUnknown() const {
  return isUnrankedOrHasDim(*this, [](Dim dim) { return dim.hasUnknown(); });
}

std::vector<const Origin*> Type::origins() const {
  if (rankOrigin) return {rankOrigin.get()};
  std::vector<const Origin*> found;
  for (size_t axis = 0; dims && axis < dims->size(); ++axis)
    std::ranges::copy((*dims)[axis].origins(), std::back_inserter(found));
  for (const Type& member : members) std::ranges::copy(member.origins(), std::back_inserter(found));
  return found;
}

std::optional<Shape> Type::staticShape() const {
  if (kind != TypeKind::Tensor || isDynamic()) return std::nullopt;
  Shape shape;
  shape.reserve(dims->size());
  for (const Dim dim : *dims) shape.push_back(dim.value());
  return shape;
}

std::optional<int64_t> Type::byteSize() const {
  const auto shape = staticShape();
  int64_t bits = bitWidth(dtype);
  if (!shape || bits == 0) return std::nullopt;
  for (const int64_t extent : *shape)
    if (extent < 0 || __builtin_mul_overflow(bits, extent, &bits)) return std::nullopt;
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

std::string Type::toString() const {
  if (kind == TypeKind::Untyped) return "untyped";
  if (kind == TypeKind::Other) return text;
  if (listsMembers())
    return cat(kind == TypeKind::Tuple ? "(" : "seq(",
               join(members, ", ", [](const Type& member) { return member.toString(); }), ')');
  const std::string extents = dims ? join(*dims, ",", [](Dim dim) { return dim.toString(); }) : "*";
  std::string element = cat(nameOf(dtype), '[', extents, ']');
  if (kind == TypeKind::Tensor) return text.empty() ? element : cat(element, ' ', text);
  return cat(kind == TypeKind::Sequence ? "seq<" : "optional<", element, '>');
}

std::string Type::shapeLabel() const {
  if (!isShaped(*this)) return {};
  if (!dims) return "rank ?";
  return join(*dims, "×", [&](Dim dim) {
    const std::string label = dim.brief();
    const bool isSum = label.find_first_of("+-", 1) < label.find('(');
    return isSum && dims->size() > 1 ? cat('(', label, ')') : label;
  });
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && dtype == other.dtype && dims == other.dims &&
         samePointee(rankOrigin, other.rankOrigin) && samePointee(contents, other.contents) &&
         members == other.members && text == other.text;
}

std::vector<std::string> Type::symbols() const {
  std::vector<std::string> found;
  for (const Dim dim : dims.value_or(Dims{}))
    std::ranges::copy(dim.symbols(), std::back_inserter(found));
  for (const Type& member : members) std::ranges::copy(member.symbols(), std::back_inserter(found));
  return found;
}

}  // namespace irscope
