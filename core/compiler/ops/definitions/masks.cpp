#include <algorithm>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"

// Ops that keep, fill or reorder elements by their position.

namespace irscope {
namespace {

/// The operand's elements at flat `places`, with 0 for a place of -1.
void setFromPlaces(EvalContext& c, const Tensor& source, const std::vector<int64_t>& places) {
  c.set(take(source.reshaped({source.size()}), 0, places).reshaped(c.shape()));
}

struct Trilu {
  static void infer(InferContext& c) {
    if (c.dims(0).size() < 2) fail("its operand is no matrix");
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const int64_t diagonal = c.has(1) ? c.integer(1) : 0;
    const bool isUpper = c.attributes().integer("upper", 1) != 0;
    std::vector<int64_t> places(elementCount(shape));
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      const int64_t offset = i % shape.back() - i / shape.back() % shape[shape.size() - 2];
      places[i] = (isUpper ? offset >= diagonal : offset <= diagonal) ? i : -1;
    }
    setFromPlaces(c, c.operand(0), places);
  }
};

struct EyeLike {
  static void infer(InferContext& c) {
    if (c.attributes().has("dtype")) c.setDtype(dtypeFromOnnx(c.attributes().integer("dtype")));
    c.setDims(c.dims(0, 2));
  }
  static void evaluate(EvalContext& c) {
    const int64_t columns = c.shape()[1];
    const int64_t diagonal = c.attributes().integer("k");
    std::vector<int64_t> values(c.operand(0).size());
    for (int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = i % columns - i / columns == diagonal ? 1 : 0;
    c.set(values);
  }
};

struct OneHot {
  static void infer(InferContext& c) {
    c.setDtype(c.dtype(2));
    c.expect(2, {2});
    Dims dims = c.dims(0);
    const Dim depth =
        c.exact(1) && c.exact(1)->size() == 1 ? Dim(c.exact(1)->toInts()[0]) : c.value(1);
    dims.insert(dims.begin() + normalizeAxis(c.attributes().integer("axis", -1), dims.size() + 1),
                c.sizeFrom(1, depth, "the elements of its depth"));
    c.setDims(std::move(dims));
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Lines lines(shape, normalizeAxis(c.attributes().integer("axis", -1), shape.size()));
    const std::vector<int64_t> indices = c.operand(0).toInts();
    std::vector<int64_t> isOn(elementCount(shape));
    for (int64_t line = 0; line < lines.count; ++line)
      if (indices[line] >= -lines.length && indices[line] < lines.length)
        isOn[lines.at(line, normalizeIndex(indices[line], lines.length))] = 1;
    setFromPlaces(c, c.operand(2), isOn);
  }
};

struct ReverseSequence {
  static int64_t batchAxis(const Attributes& attributes) {
    const int64_t axis = attributes.integer("batch_axis", 1);
    if ((axis != 0 && axis != 1) || attributes.integer("time_axis") != 1 - axis)
      fail("its batch and its time must be the first two axes");
    return axis;
  }
  static void infer(InferContext& c) {
    if (c.dims(0).size() < 2) fail("its operand needs a batch and a time axis");
    c.expect(1, {c.dims(0)[batchAxis(c.attributes())]});
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.shape();
    const Lines times({shape[0], shape[1]}, 1 - batchAxis(c.attributes()));
    const std::vector<int64_t> lengths = c.operand(1).toInts();
    std::vector<int64_t> rows(shape[0] * shape[1]);
    for (int64_t member = 0; member < times.count; ++member) {
      const int64_t length = lengths[member];
      if (length < 0 || length > times.length)
        fail("a sequence of ", times.length, " steps cannot be ", length, " long");
      for (int64_t i = 0; i < times.length; ++i)
        rows[times.at(member, i)] = times.at(member, i < length ? length - 1 - i : i);
    }
    c.set(take(c.operand(0).reshaped({std::ssize(rows), extentOf(shape, 2)}), 0, rows)
              .reshaped(shape));
  }
};

/// Writes into a cache of keys or values, at a place for each member of the batch.
struct TensorScatter {
  static size_t axisOf(const Attributes& attributes, size_t rank) {
    const size_t axis = normalizeAxis(attributes.integer("axis", -2), rank);
    if (axis == 0) fail("its axis is that of the batch");
    return axis;
  }
  static void infer(InferContext& c) {
    Dims update = c.dims(0);
    update[axisOf(c.attributes(), update.size())] = Dim::unknown();
    c.expect(1, update);
    c.expect(2, {update[0]});
    inferSameShape(c);
  }
  static void evaluate(EvalContext& c) {
    const Tensor& cache = c.operand(0);
    const size_t axis = axisOf(c.attributes(), cache.rank());
    const Tensor both = joinAlong({cache, c.operand(1)}, static_cast<int64_t>(axis));
    const Lines from(both.shape(), axis);
    const Lines to(cache.shape(), axis);
    const Shape starts = c.has(2) ? c.operand(2).toInts() : Shape(cache.shape()[0]);
    const bool wraps = c.attributes().text("mode", "linear") == "circular";
    const int64_t count = from.length - to.length;
    std::vector<int64_t> places(cache.size());
    for (int64_t line = 0; line < to.count; ++line) {
      const int64_t start = starts[line / (to.count / std::ssize(starts))];
      if (start < 0 || (!wraps && start > to.length - count))
        fail("it cannot write ", count, " at ", start, " into a cache of ", to.length);
      for (int64_t i = 0; i < to.length; ++i) places[to.at(line, i)] = from.at(line, i);
      for (int64_t i = 0; i < count; ++i)
        places[to.at(line, (start % to.length + i) % to.length)] = from.at(line, to.length + i);
    }
    setFromPlaces(c, both, places);
  }
};

OpList maskOps() {
  return allWith(
      {
          define<Trilu>("Trilu", 1).with(Family::Movement),
          define<EyeLike>("EyeLike", 1).with(Family::Shape),
          define<OneHot>("OneHot", 3).with(Family::Shape, Trait::SizedByOperands),
          define<ReverseSequence>("ReverseSequence", 2).with(Family::Movement),
          define<TensorScatter>("TensorScatter", 2),
      },
      Arithmetic::Exact);
}

const OpRegistration kMaskOps{maskOps};

}  // namespace
}  // namespace irscope
