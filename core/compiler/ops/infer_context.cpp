#include "core/compiler/ops/infer_context.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/eval_context.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Ends a rule that cannot go on.
struct RankIsUnknown : std::exception {};

class BareUnknowns final : public Unknowns {
 public:
  Origin originOfValues(size_t, std::string_view) override { return {}; }
  Dim fresh(const Origin&) override { return Dim::unknown(); }
};

std::optional<Shape> smallShape(const Type& type) {
  auto shape = type.staticShape();
  int64_t count = 1;
  for (const int64_t extent : shape.value_or(Shape{})) {
    if (extent < 0 || extent > kMaxContents) return std::nullopt;
    count = std::min(count * extent, kMaxContents + 1);
  }
  return count <= kMaxContents && isNumeric(type.dtype) ? shape : std::nullopt;
}

/// A tensor that holds `first`, `first + 1`, and so on: moving it about shows where elements go.
Tensor positions(const Shape& shape, size_t first) {
  Tensor tensor(DType::I64, shape);
  const auto elements = tensor.mutableAs<int64_t>();
  std::iota(elements.begin(), elements.end(), static_cast<int64_t>(first));
  return tensor;
}

}  // namespace

InferContext::InferContext(const Node& node, std::span<const Type* const> operands,
                           Unknowns& unknowns)
    : node_(node), operands_(operands), unknowns_(unknowns) {
  results_.assign(node.results.size(),
                  {.kind = TypeKind::Tensor, .dtype = has(0) ? dtype(0) : DType::Unknown});
}

std::vector<Type> InferContext::apply(const std::function<void(InferContext&)>& rule,
                                      const Node& node, std::span<const Type* const> operands,
                                      Unknowns& unknowns) {
  InferContext c(node, operands, unknowns);
  if (node.results.empty()) fail("it has no result");
  for (size_t i = 0; node.def && i < node.def->requiredOperands; ++i) c.type(i);
  try {
    rule(c);
    c.evaluateIfKnown();
  } catch (const RankIsUnknown&) {
    c.rankOrigin_.reset();
  }
  for (const Type* operand : operands)
    if (!c.rankOrigin_ && operand && operand->rankOrigin) c.rankOrigin_ = *operand->rankOrigin;
  for (Type& result : c.results_)
    if (result.kind == TypeKind::Tensor && !result.dims && !result.rankOrigin)
      result = Type::unranked(
          result.dtype, c.rankOrigin_.value_or(
                            Origin{node.id, Cause::Unknown, "no rule covers this form of it"}));
  return std::move(c.results_);
}

std::vector<Type> InferContext::applyAlone(const Node& node,
                                           std::span<const Type* const> operands) {
  BareUnknowns unknowns;
  try {
    return apply(node.def ? node.def->infer : +[](InferContext& c) {
      for (size_t i = 0; i < c.resultCount(); ++i) c.setDtype(DType::Unknown, i);
    }, node, operands, unknowns);
  } catch (const Error& error) {
    fail(describe(node), ": ", error.what());
  }
}

const Type& InferContext::type(size_t operand) const {
  if (!has(operand)) fail("operand ", operand, " is missing");
  return *operands_[operand];
}

const Dims& InferContext::dims(size_t operand) const {
  if (!type(operand).dims) throw RankIsUnknown();
  return *type(operand).dims;
}

Dims InferContext::dims(size_t operand, size_t rank) {
  const Type& given = type(operand);
  if (given.dims && given.dims->size() != rank)
    fail("operand ", operand, " is ", given.toString(), ", but must have rank ", rank);
  if (given.dims) return *given.dims;
  Dims dims(rank);
  for (Dim& dim : dims) dim = unknowns_.fresh(given.rankOrigin ? *given.rankOrigin : Origin{});
  return dims;
}

void InferContext::expect(size_t operand, const Dims& dims) const {
  if (!has(operand) || !type(operand).dims) return;
  const auto mayBeEqual = [](Dim a, Dim b) { return !a.isStatic() || !b.isStatic() || a == b; };
  if (!std::ranges::equal(*type(operand).dims, dims, mayBeEqual))
    fail("operand ", operand, " is ", type(operand).toString(), ", but must be [",
         join(dims, ",", [](Dim dim) { return dim.brief(); }), ']');
  for (size_t axis = 0; axis < dims.size(); ++axis)
    if (!isBareUnknown(dims[axis]))
      require(sameSize((*type(operand).dims)[axis], dims[axis]), "its operands' sizes to agree");
}

void InferContext::require(const SizeCondition& condition, std::string_view need) const {
  if (!condition.isTrue()) unknowns_.noteNeed(condition, need);
}

void InferContext::requireBroadcastTo(size_t operand, const Dims& dims) const {
  if (!has(operand) || !type(operand).dims) return;
  const Dims& own = *type(operand).dims;
  for (size_t back = 1; back <= std::min(own.size(), dims.size()); ++back)
    require(anyOf({sameSize(own[own.size() - back], dims[dims.size() - back]),
                   sameSize(own[own.size() - back], 1)}),
            "its operands' sizes to broadcast");
}

void InferContext::requireIndices(size_t operand, Dim extent) const {
  std::optional<IndexRange> span = unknowns_.spanOf(operand);
  if (const Tensor* data = exact(operand); data && data->size() > 0) {
    const auto [least, greatest] = std::ranges::minmax(data->toInts());
    span = {least, greatest};
  }
  const SizeCondition fits =
      span ? allOf({atMost(span->greatest + 1, extent), atLeast(span->least + extent, 0)})
           : atLeast(extent, 1);
  if (fits.isTrue()) return;
  require(anyOf({fits, sameSize(product(type(operand).dims.value_or(Dims{})), 0)}),
          "its indices to lie within the axis");
}

const Tensor* InferContext::exact(size_t operand) const {
  const auto& contents = type(operand).contents;
  return contents && contents->exact ? &contents->exact : nullptr;
}

std::optional<std::vector<int64_t>> InferContext::ints(size_t operand) const {
  if (const Tensor* tensor = exact(operand)) return tensor->toInts();
  const auto elements = values(operand);
  return elements && elements->empty() ? std::optional(std::vector<int64_t>{}) : std::nullopt;
}

std::optional<Dims> InferContext::values(size_t operand) const {
  const Type& given = type(operand);
  if (const Tensor* tensor = exact(operand)) {
    const std::vector<int64_t> whole = tensor->toInts();
    Dims elements(whole.begin(), whole.end());
    for (int64_t i = 0; isFloat(given.dtype) && i < tensor->size(); ++i)
      if (tensor->at(i) != static_cast<double>(whole[i])) elements[i] = Dim::unknown();
    return elements;
  }
  if (given.contents) return given.contents->symbolic;
  const auto shape = smallShape(given);
  return shape ? std::optional(Dims(elementCount(*shape), Dim::unknown())) : std::nullopt;
}

Dim InferContext::value(size_t operand) const {
  const auto elements = values(operand);
  if (elements && elements->size() != 1)
    fail("operand ", operand, " is ", type(operand).toString(), ", but must hold one value");
  return elements ? elements->front() : Dim::unknown();
}

Dim InferContext::unknownFrom(size_t operand, std::string_view what) {
  return unknowns_.fresh(unknowns_.originOfValues(operand, what));
}

Dim InferContext::sizeFrom(size_t operand, Dim size, std::string_view what) {
  if (size.isStatic() && size.value() < 0) fail(what, " give the negative size ", size.value());
  if (!size.hasUnknown()) require(atLeast(size, 0), "sizes that are not negative");
  return isBareUnknown(size) ? unknownFrom(operand, what) : size;
}

std::optional<Dims> InferContext::shapeFrom(size_t operand, std::string_view what) {
  auto shape = values(operand);
  if (!shape)
    rankFrom(operand, what);
  else
    for (Dim& size : *shape) size = sizeFrom(operand, size, what);
  return shape;
}

Dim InferContext::unknown(Cause cause, std::string detail) {
  return unknowns_.fresh({node_.id, cause, std::move(detail)});
}

Dim InferContext::unknownLike(Dim dim) {
  const auto origins = dim.origins();
  if (!origins.empty()) return unknowns_.fresh(*origins.front());
  return unknown(Cause::Input, cat("its size follows from ", dim.toString(),
                                   " in a way that irscope cannot write as an expression"));
}

void InferContext::rankFrom(size_t operand, std::string_view what) {
  rankOrigin_ = unknowns_.originOfValues(operand, what);
}

Dim InferContext::broadcast(Dim a, Dim b) {
  if (b == Dim(1) || equal(a, b) == Answer::Yes) return a;
  if (a == Dim(1)) return b;
  if (a.isStatic() && b.isStatic())
    fail("the sizes ", a.value(), " and ", b.value(), " do not broadcast");
  if (!absorbs(a, b) && !absorbs(b, a))
    require(anyOf({sameSize(a, b), sameSize(a, 1), sameSize(b, 1)}),
            "its operands' sizes to broadcast");
  if (a.isStatic() || b.isStatic()) return a.isStatic() ? a : b;
  if (a.hasUnknown() || b.hasUnknown()) return unknownLike(a.hasUnknown() ? a : b);
  // A table cut to the sequence's length fits only while the sequence is no longer than the table.
  for (const auto& [cut, whole] : {std::pair(a, b), std::pair(b, a)})
    if (const auto limit = cut.upperBound(); limit > 1 && cut == minOf(whole, *limit))
      unknowns_.noteLimit(whole, *limit);
  return broadcastOf(a, b);
}

Dims InferContext::broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back)
    result[result.size() - back] = broadcast(a[a.size() - back], b[b.size() - back]);
  return result;
}

Dim InferContext::unify(Dim a, Dim b, std::string_view what) const {
  if (a.isStatic() && b.isStatic() && a != b)
    fail(what, " differ: ", a.toString(), " and ", b.toString());
  if (a != b && !isBareUnknown(a) && !isBareUnknown(b))
    require(sameSize(a, b), cat(what, " to be equal"));
  return b.isStatic() || (a.hasUnknown() && !b.hasUnknown()) ? b : a;
}

void InferContext::setDtype(DType dtype, size_t result) {
  if (result < results_.size()) results_[result].dtype = dtype;
}

void InferContext::setDims(Dims dims, size_t result) {
  for (const Dim dim : dims)
    if (dim.isStatic() && dim.value() < 0) fail("its result would have the size ", dim.value());
  if (result < results_.size()) results_[result].dims = std::move(dims);
}

void InferContext::setType(Type type, size_t result) {
  if (result < results_.size()) results_[result] = std::move(type);
}

void InferContext::setValues(Dims values) { setValues(std::move(values), 0); }

void InferContext::setValues(Dims values, size_t result) {
  Type& type = results_[result];
  const auto shape = smallShape(type);
  if (!shape || (!values.empty() && std::ranges::all_of(values, isBareUnknown))) return;
  Contents contents;
  if (std::ranges::all_of(values, &Dim::isStatic)) {
    std::vector<int64_t> whole(values.size());
    std::ranges::transform(values, whole.begin(), &Dim::value);
    contents.exact = Tensor::fromInts(type.dtype, *shape, whole);
  } else {
    contents.symbolic = std::move(values);
  }
  type.contents = std::make_shared<Contents>(std::move(contents));
}

bool InferContext::tracksContents() const {
  return std::ranges::all_of(results_,
                             [](const Type& type) { return smallShape(type).has_value(); });
}

/// Where all are exact, `evaluateIfKnown` does better; where none is known, there is nothing to do.
bool InferContext::hasSymbolicOperand(size_t count) const {
  bool someKnown = false;
  bool allExact = true;
  for (size_t i = 0; i < count; ++i) {
    if (!has(i) || !smallShape(type(i))) return false;
    someKnown |= type(i).contents != nullptr;
    allExact &= exact(i) != nullptr;
  }
  return someKnown && !allExact;
}

void InferContext::moveValues(size_t count) {
  if (!hasSymbolicOperand(count) || !tracksContents()) return;
  Dims pool;
  std::vector<Tensor> operands(operandCount());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i < count) {
      operands[i] = positions(*smallShape(type(i)), pool.size());
      const Dims elements = *values(i);
      pool.insert(pool.end(), elements.begin(), elements.end());
    } else if (has(i)) {
      if (!exact(i)) return;
      operands[i] = *exact(i);
    }
  }
  std::vector<Type> moved = results_;
  for (Type& type : moved) type.dtype = DType::I64;
  const std::vector<Tensor> placed = EvalContext::apply(node_, operands, moved);
  for (size_t result = 0; result < placed.size(); ++result) {
    Dims elements;
    for (const int64_t position : placed[result].as<int64_t>()) elements.push_back(pool[position]);
    setValues(std::move(elements), result);
  }
}

void InferContext::combineValues(const std::function<Dim(const Dims&)>& combine, size_t count) {
  count = std::min(count, operandCount());
  if (!hasSymbolicOperand(count) || !tracksContents()) return;
  const Shape shape = *smallShape(results_[0]);
  std::vector<Dims> arguments(elementCount(shape));
  for (size_t i = 0; i < count; ++i) {
    const Dims elements = *values(i);
    const Tensor placed = broadcastTo(positions(*smallShape(type(i)), 0), shape);
    for (size_t k = 0; k < arguments.size(); ++k)
      arguments[k].push_back(elements[placed.as<int64_t>()[k]]);
  }
  Dims combined(arguments.size());
  try {
    std::ranges::transform(arguments, combined.begin(), combine);
  } catch (const Error&) {
    return;  // Such as arithmetic on INT64_MAX, which stands for "to the end".
  }
  setValues(std::move(combined));
}

void InferContext::evaluateIfKnown() {
  if (!node_.def || !node_.def->evaluate || results_[0].contents) return;
  std::vector<Tensor> operands(operandCount());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!has(i)) continue;
    if (!exact(i)) return;
    operands[i] = *exact(i);
  }
  if (!tracksContents() && !node_.is("NonZero")) return;
  try {
    const std::vector<Tensor> computed = EvalContext::apply(node_, operands, results_);
    for (size_t i = 0; i < computed.size(); ++i)
      if (computed[i]) results_[i] = Type::of(computed[i]);
  } catch (const Unsupported&) {
    return;  // The shapes stand without the contents.
  }
}

size_t normalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail("the axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + count : axis;
}

std::vector<bool> axisMask(const std::vector<int64_t>& axes, size_t rank) {
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) {
    if (mask[normalizeAxis(axis, rank)]) fail("the axis ", axis, " is named twice");
    mask[normalizeAxis(axis, rank)] = true;
  }
  return mask;
}

void inferSameShape(InferContext& c) { c.setDims(c.dims(0)); }

void inferBroadcast(InferContext& c) {
  Dims dims;
  for (size_t i = 0; i < c.operandCount(); ++i) dims = c.broadcast(dims, c.dims(i));
  c.setDims(std::move(dims));
}

}  // namespace irscope
