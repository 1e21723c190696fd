#include <algorithm>
#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"

// Ops that read a shape, make a tensor from one, or put the same bytes under another.

namespace irscope {
namespace {

struct ShapeOp {
  template <typename T>
  static std::vector<T> chosen(const std::vector<T>& all, const Attributes& attributes) {
    const int64_t rank = std::ssize(all);
    const auto clamped = [&](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const int64_t start = clamped(attributes.integer("start"));
    const int64_t end = std::max(start, clamped(attributes.integer("end", rank)));
    return {all.begin() + start, all.begin() + end};
  }
  static void infer(InferContext& c) {
    c.setDtype(DType::I64);
    if (!c.type(0).dims) return c.setDims(c.dims(0, 1));
    const Dims dims = chosen(c.dims(0), c.attributes());
    c.setDims({std::ssize(dims)});
    c.setValues(dims);
  }
  static void evaluate(EvalContext& c) { c.set(chosen(c.operand(0).shape(), c.attributes())); }
};

struct Size {
  static void infer(InferContext& c) {
    c.setType(Type::tensor(DType::I64, {}));
    c.setValues({product(c.dims(0))});
  }
  static void evaluate(EvalContext& c) { c.set(std::vector{c.operand(0).size()}); }
};

struct ConstantOfShape {
  static Tensor filler(const Attributes& attributes) {
    const Tensor value = attributes.tensor("value");
    return value ? value.reshaped({}) : Tensor::scalar(DType::F32, 0);
  }
  static void infer(InferContext& c) {
    c.setDtype(filler(c.attributes()).dtype());
    if (auto shape = c.shapeFrom(0, "the sizes of its shape")) c.setDims(std::move(*shape));
  }
  static void evaluate(EvalContext& c) { c.set(broadcastTo(filler(c.attributes()), c.shape())); }
};

struct Range {
  static void infer(InferContext& c) {
    if (isFloat(c.dtype(0)) && c.exact(0) && c.exact(1) && c.exact(2)) {
      const double count = std::ceil((c.exact(1)->at(0) - c.exact(0)->at(0)) / c.exact(2)->at(0));
      if (!(count < 0x1p62)) fail("its range never ends");
      return c.setDims({static_cast<int64_t>(std::max(count, 0.0))});
    }
    for (size_t i = 0; i < 3; ++i)
      if (isBareUnknown(c.value(i))) return c.setDims({c.unknownFrom(i, "its bounds")});
    const Dim count = maxOf(ceilDiv(c.value(1) - c.value(0), c.value(2)), 0);
    c.setDims({count});
    if (!count.isStatic() || count.value() > kMaxContents) return;
    Dims values;
    for (int64_t i = 0; i < count.value(); ++i) values.push_back(c.value(0) + c.value(2) * i);
    c.setValues(std::move(values));
  }
  template <typename T>
  static void count(EvalContext& c, T start, T step) {
    std::vector<T> values(elementCount(c.shape()));
    for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<T>(i) * step;
    c.set(values);
  }
  static void evaluate(EvalContext& c) {
    if (isFloat(c.dtype())) return count(c, c.operand(0).at(0), c.operand(2).at(0));
    count(c, c.operand(0).toInts()[0], c.operand(2).toInts()[0]);
  }
};

void setView(InferContext& c, Dims dims) {
  c.setDims(std::move(dims));
  if (c.type(0).contents && !c.exact(0)) c.setValues(*c.values(0));
}

void evaluateView(EvalContext& c) { c.set(c.operand(0).reshaped(c.shape())); }

/// In a target shape, a size that comes out as 0 stands for the operand's on that axis. That does
/// no harm where the operand's is then 0 too.
void requireNoCopies(InferContext& c, const Dims& source, const Dims& target) {
  for (size_t axis = 0; axis < target.size(); ++axis) {
    const Dim size = target[axis];
    const Dim copied = axis < source.size() ? source[axis] : Dim(1);
    const Factors factors = factorsOf(size);
    const bool isZeroAlike =
        size.isStatic() || size == copied ||
        (factors.rest.isStatic() && std::ranges::all_of(factors.shared, [&](Dim factor) {
           return std::ranges::count(factorsOf(copied).shared, factor) > 0;
         }));
    if (isZeroAlike) continue;
    c.require(
        axis < source.size() ? anyOf({atLeast(size, 1), sameSize(copied, 0)}) : atLeast(size, 1),
        "a target shape without a computed 0, which would copy an axis");
  }
}

void inferReshape(InferContext& c) {
  constexpr const char* kWhat = "the sizes of its target shape";
  auto target = c.values(1);
  if (!target) return c.rankFrom(1, kWhat);
  const auto& source = c.type(0).dims;
  const auto ofUnrankedSource = [&] { return c.dims(0, 1).front(); };

  std::optional<size_t> free;
  Dim others = 1;
  const bool oneIsBare = std::ranges::count_if(*target, isBareUnknown) == 1 &&
                         std::ranges::count(*target, Dim(-1)) == 0 && source;
  for (size_t axis = 0; axis < target->size(); ++axis) {
    Dim& size = (*target)[axis];
    // One unknown size among known ones is as good as a -1.
    if (size == Dim(-1) || (oneIsBare && isBareUnknown(size))) {
      if (free) fail("its target shape holds -1 twice");
      free = axis;
      continue;
    }
    if (size == Dim(0) && c.attributes().integer("allowzero") == 0) {
      if (source && axis >= source->size())
        fail("its target shape copies an axis that is not there");
      size = source ? (*source)[axis] : ofUnrankedSource();
    }
    size = c.sizeFrom(1, size, kWhat);
    others = others * size;
  }
  if (source && free) {
    if (!oneIsBare) c.require(atLeast(others, 1), "sizes other than 0 beside its -1");
    c.require(multipleOf(product(*source), others), oneIsBare
                                                        ? "a target shape that divides its elements"
                                                        : "its -1 to come out as a whole number");
  } else if (source) {
    c.require(sameSize(product(*source), others),
              "as many elements in its target shape as in its operand");
    if (c.attributes().integer("allowzero") == 0) requireNoCopies(c, *source, *target);
  }
  if (free && others == Dim(0) && isBareUnknown((*target)[*free]))
    (*target)[*free] = c.unknownFrom(1, kWhat);
  else if (free)
    (*target)[*free] = source ? floorDiv(product(*source), others) : ofUnrankedSource();

  if (source && product(*source).isStatic() && product(*target).isStatic() &&
      product(*source) != product(*target))
    fail("cannot reshape ", c.type(0).toString(), " to [",
         join(*c.values(1), ",", [](Dim dim) { return dim.toString(); }), ']');
  setView(c, std::move(*target));
}

void inferFlatten(InferContext& c) {
  if (!c.type(0).dims) return c.setDims(c.dims(0, 2));
  const Dims& dims = c.dims(0);
  const int64_t axis = c.attributes().integer("axis", 1);
  const auto cut =
      dims.begin() + (axis == std::ssize(dims) ? axis : normalizeAxis(axis, dims.size()));
  setView(c, {product({dims.begin(), cut}), product({cut, dims.end()})});
}

/// Where only the number of axes is known, every size may be any of the operand's.
void inferWithUnknownAxes(InferContext& c, int64_t direction) {
  const auto axes = c.values(1);
  if (!axes) return c.rankFrom(1, "its axes");
  const int64_t rank = std::ssize(c.dims(0)) + direction * std::ssize(*axes);
  if (rank < 0) fail("it has more axes than its operand");
  Dims dims(rank, 1);
  if (product(c.dims(0)) != Dim(1))
    for (Dim& dim : dims) dim = c.unknownFrom(1, "its axes");
  setView(c, std::move(dims));
}

void inferSqueeze(InferContext& c) {
  const Dims& dims = c.dims(0);
  const auto axes = c.has(1) ? c.ints(1) : std::vector<int64_t>{};
  if (!axes) return inferWithUnknownAxes(c, -1);
  const std::vector<bool> named = axisMask(*axes, dims.size());
  Dims kept;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const Answer isOne = equal(dims[axis], 1);
    if (named[axis] && isOne == Answer::No)
      fail("the axis ", axis, " of ", c.type(0).toString(), " is not 1");
    if (named[axis]) c.require(sameSize(dims[axis], 1), "the axis that it drops to be 1");
    if (axes->empty() && isOne == Answer::Unknown) {
      const auto origins = dims[axis].origins();
      return c.rankUnknown(
          !origins.empty()
              ? *origins[0]
              : Origin{c.node().id, Cause::Input,
                       cat("it drops the axis ", dims[axis].toString(), " only if it is 1")});
    }
    if (axes->empty() ? isOne == Answer::No : !named[axis]) kept.push_back(dims[axis]);
  }
  setView(c, std::move(kept));
}

void inferUnsqueeze(InferContext& c) {
  const auto axes = c.ints(1);
  if (!axes) return inferWithUnknownAxes(c, +1);
  auto next = c.dims(0).begin();
  Dims dims;
  for (const bool isNew : axisMask(*axes, c.dims(0).size() + axes->size()))
    dims.push_back(isNew ? Dim(1) : *next++);
  setView(c, std::move(dims));
}

struct Dropout {
  static void infer(InferContext& c) {
    c.setDtype(DType::Bool, 1);
    c.setDims(c.dims(0));
    c.setDims(c.dims(0), 1);
  }
  static void evaluate(EvalContext& c) {
    const bool drops = !c.has(1) || c.operand(1).at(0) != 0;
    if (drops && c.has(2) && c.operand(2).at(0) != 0) throw Unsupported("Dropout in training mode");
    c.set(c.operand(0));
    if (c.wants(1)) c.set(broadcastTo(Tensor::scalar(DType::Bool, 1), c.shape()), 1);
  }
};

OpDef view(std::string_view name, size_t requiredOperands, void (*infer)(InferContext&)) {
  return OpDef{name, requiredOperands, infer, evaluateView, Fusion::View}.with(
      Arithmetic::Exact, Family::Movement, Trait::PicksElements, Trait::KeepsScale);
}

OpList shapeOps() {
  using enum Arithmetic;
  using enum Trait;
  return {
      define<ShapeOp>("Shape", 1).with(Exact, Family::Shape, ReadsOnlySizes, TakesLowBits),
      define<Size>("Size", 1).with(Exact, Family::Shape, ReadsOnlySizes, TakesLowBits),
      define<ConstantOfShape>("ConstantOfShape", 1).with(Exact, Family::Shape, SizedByOperands),
      define<Range>("Range", 3).with(Family::Shape, SizedByOperands),
      define<Dropout>("Dropout", 1).with(Exact, Family::Movement),
      view("Identity", 1, [](InferContext& c) { c.setType(c.type(0)); }),
      view("Reshape", 2, inferReshape).with(SizedByOperands),
      view("Flatten", 1, inferFlatten),
      view("Squeeze", 1, inferSqueeze).with(SizedByOperands),
      view("Unsqueeze", 2, inferUnsqueeze).with(SizedByOperands),
  };
}

const OpRegistration kShapeOps{shapeOps};

}  // namespace
}  // namespace irscope
