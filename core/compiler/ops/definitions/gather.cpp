#include <algorithm>

#include "core/compiler/ops/definitions/definitions.h"

// Ops that read or write at the places that a tensor of indices names.

namespace irscope {
namespace {

/// The data, as rows of `length` elements, and the row that each index names.
struct Rows {
  std::vector<int64_t> rows;
  int64_t length = 1;

  Tensor gatherFrom(const Tensor& data) const {
    return take(data.reshaped({length == 0 ? 0 : data.size() / length, length}), 0, rows);
  }
};

Rows rowsOfElements(const Tensor& data, const Tensor& indices, const Attributes& attributes) {
  const size_t axis = normalizeAxis(attributes.integer("axis"), data.rank());
  for (size_t i = 0; i < data.shape().size(); ++i)
    if (i != axis && indices.shape()[i] > data.shape()[i])
      fail("its indices ", toString(indices.shape()), " exceed its data ", toString(data.shape()));
  const Shape strides = stridesOf(data.shape());
  Rows named{indices.toInts()};
  if (named.rows.empty()) return named;
  const int64_t length = indices.shape().back();
  const int64_t step = axis + 1 == strides.size() ? 0 : 1;
  const int64_t extent = data.shape()[axis];
  Shape line(indices.rank() - 1);
  int64_t* row = named.rows.data();
  do {
    int64_t start = 0;
    for (size_t i = 0; i < line.size(); ++i) start += i == axis ? 0 : line[i] * strides[i];
    for (int64_t i = 0; i < length; ++i, ++row)
      *row = start + i * step + normalizeIndex(*row, extent) * strides[axis];
  } while (advance(line, indices.shape()));
  return named;
}

Rows rowsOfTuples(const Tensor& data, const Tensor& indices, size_t batchAxes) {
  if (indices.rank() == 0 || batchAxes + indices.shape().back() > data.shape().size())
    fail("its indices ", toString(indices.shape()), " do not suit its data ",
         toString(data.shape()));
  const int64_t depth = indices.shape().back();
  const int64_t count = extentOf(indices.shape(), 0, indices.rank() - 1);
  const int64_t perBatch = extentOf(indices.shape(), batchAxes, indices.rank() - 1);
  const std::vector<int64_t> coordinates = indices.toInts();
  Rows named{std::vector<int64_t>(count), extentOf(data.shape(), batchAxes + depth)};
  for (int64_t i = 0; i < count; ++i) {
    named.rows[i] = i / perBatch;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t extent = data.shape()[batchAxes + k];
      named.rows[i] = named.rows[i] * extent + normalizeIndex(coordinates[i * depth + k], extent);
    }
  }
  return named;
}

template <typename T>
void reduceInto(EvalContext& c, const Rows& named, std::vector<T> (Tensor::*read)() const) {
  // Integers wrap round.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const std::string name = c.attributes().text("reduction");
  T (*combine)(T, T) = nullptr;
  if (name == "add")
    combine = [](T a, T b) { return static_cast<T>(static_cast<Wrapping>(a) + b); };
  if (name == "mul")
    combine = [](T a, T b) { return static_cast<T>(static_cast<Wrapping>(a) * b); };
  if (name == "min") combine = [](T a, T b) { return std::min(a, b); };
  if (name == "max") combine = [](T a, T b) { return std::max(a, b); };
  if (!combine) fail("its reduction '", name, "' is unknown");
  requireSignedRange(c);
  std::vector<T> values = (c.operand(0).*read)();
  const std::vector<T> updates = (c.operand(2).*read)();
  for (size_t i = 0; i < updates.size(); ++i) {
    T& value = values[named.rows[i / named.length] * named.length + i % named.length];
    value = combine(value, updates[i]);
  }
  c.set(values);
}

void scatter(EvalContext& c, const Rows& named) {
  const Tensor updates = c.operand(2).castTo(c.dtype());
  if (updates.size() != std::ssize(named.rows) * named.length)
    fail("its updates ", toString(updates.shape()), " do not suit its indices");
  if (c.attributes().text("reduction", "none") != "none")
    return isFloat(c.dtype()) ? reduceInto(c, named, &Tensor::toDoubles)
                              : reduceInto(c, named, &Tensor::toInts);
  Tensor result = c.operand(0).clone();
  const size_t bytes = named.length * bitWidth(c.dtype()) / 8;
  for (size_t i = 0; i < named.rows.size(); ++i)
    std::copy_n(updates.bytes() + i * bytes, bytes, result.mutableBytes() + named.rows[i] * bytes);
  c.set(std::move(result));
}

/// Of the ops that have one index for each element.
void requireElements(InferContext& c) {
  const Dims& data = c.dims(0);
  const Dims& indices = c.dims(1);
  const size_t along = normalizeAxis(c.attributes().integer("axis"), data.size());
  c.requireIndices(1, data[along]);
  for (size_t axis = 0; axis < data.size(); ++axis)
    if (axis != along)
      c.require(atMost(indices[axis], data[axis]), "indices no larger than its data");
}

struct Gather {
  static void infer(InferContext& c) {
    Dims dims = c.dims(0);
    const auto axis = dims.begin() + normalizeAxis(c.attributes().integer("axis"), dims.size());
    c.requireIndices(1, *axis);
    dims.insert(dims.erase(axis), c.dims(1).begin(), c.dims(1).end());
    c.setDims(std::move(dims));
    c.moveValues();
  }
  static void evaluate(EvalContext& c) {
    const Tensor& data = c.operand(0);
    const size_t axis = normalizeAxis(c.attributes().integer("axis"), data.rank());
    std::vector<int64_t> indices = c.operand(1).toInts();
    for (int64_t& index : indices) index = normalizeIndex(index, data.shape()[axis]);
    c.set(take(data, axis, indices).reshaped(c.shape()));
  }
};

struct GatherElements {
  static void infer(InferContext& c) {
    c.setDims(c.type(0).dims ? c.dims(1, c.dims(0).size()) : c.dims(1));
    requireElements(c);
  }
  static void evaluate(EvalContext& c) {
    const Rows named = rowsOfElements(c.operand(0), c.operand(1), c.attributes());
    c.set(named.gatherFrom(c.operand(0)).reshaped(c.shape()));
  }
};

struct GatherND {
  static void infer(InferContext& c) {
    const Dims& data = c.dims(0);
    Dims dims = c.dims(1);
    const int64_t batchAxes = c.attributes().integer("batch_dims");
    if (batchAxes < 0 || batchAxes >= std::ssize(dims)) fail("its batch_dims is ", batchAxes);
    const Dim depth = dims.back();
    if (!depth.isStatic()) return c.rankFrom(1, "its indices");
    if (depth.value() > std::ssize(data) - batchAxes) fail("its indices name too many axes");
    for (int64_t i = 0; i < batchAxes; ++i) dims[i] = c.unify(dims[i], data[i], "its batch sizes");
    dims.pop_back();
    dims.insert(dims.end(), data.begin() + batchAxes + depth.value(), data.end());
    c.setDims(std::move(dims));
  }
  static void evaluate(EvalContext& c) {
    const Rows named =
        rowsOfTuples(c.operand(0), c.operand(1), c.attributes().integer("batch_dims"));
    c.set(named.gatherFrom(c.operand(0)).reshaped(c.shape()));
  }
};

struct ScatterElements {
  static void infer(InferContext& c) {
    c.setDims(c.type(1).dims ? c.dims(0, c.dims(1).size()) : c.dims(0));
    requireElements(c);
    c.expect(2, c.dims(1));
  }
  static void evaluate(EvalContext& c) {
    scatter(c, rowsOfElements(c.operand(0), c.operand(1), c.attributes()));
  }
};

struct ScatterND {
  static void infer(InferContext& c) {
    inferSameShape(c);
    Dims updates = c.dims(1);
    if (updates.empty() || !updates.back().isStatic() ||
        updates.back().value() > std::ssize(c.dims(0)))
      return;
    const int64_t depth = updates.back().value();
    updates.pop_back();
    updates.insert(updates.end(), c.dims(0).begin() + depth, c.dims(0).end());
    c.expect(2, updates);
    if (depth == 1) c.requireIndices(1, c.dims(0)[0]);
  }
  static void evaluate(EvalContext& c) { scatter(c, rowsOfTuples(c.operand(0), c.operand(1), 0)); }
};

OpList gatherOps() {
  return allWith(
      {
          define<Gather>("Gather", 2).with(Trait::PicksElements, Trait::KeepsScale),
          define<GatherElements>("GatherElements", 2),
          define<GatherND>("GatherND", 2),
          define<ScatterElements>("ScatterElements", 3),
          define<ScatterND>("ScatterND", 3),
      },
      Arithmetic::Exact, Family::Movement);
}

const OpRegistration kGatherOps{gatherOps};

}  // namespace
}  // namespace irscope
