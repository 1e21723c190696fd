#include "core/compiler/ops/definitions.h"

// Ops that pick elements by their values. Most give a size that only a run can tell.

namespace irscope {
namespace {

struct NonZero {
  static void infer(InferContext& c) {
    c.setDtype(DType::I64);
    const Dim rank =
        c.type(0).dims ? Dim(std::max<int64_t>(std::ssize(c.dims(0)), 1)) : c.dims(0, 1).front();
    c.setDims({rank, c.unknown(Cause::Data, "it returns one index for each non-zero element")});
  }
  static void evaluate(EvalContext& c) {
    const Shape shape = c.operand(0).rank() == 0 ? Shape{1} : c.operand(0).shape();
    std::vector<int64_t> found;
    Shape position(shape.size());
    for (const double value : c.operand(0).toDoubles()) {
      if (value != 0) found.insert(found.end(), position.begin(), position.end());
      advance(position, shape);
    }
    const int64_t rank = std::ssize(shape);
    c.set(transpose(Tensor::fromInts(DType::I64, {std::ssize(found) / rank, rank}, found), {1, 0}));
  }
};

void inferNonMaxSuppression(InferContext& c) {
  c.setType(Type::tensor(
      DType::I64, {c.unknown(Cause::Data, "it returns one row for each box that survives"), 3}));
}

void inferCompress(InferContext& c) {
  const Dim count = c.unknown(Cause::Data, "it keeps one slice for each true condition");
  if (!c.attributes().has("axis")) return c.setDims({count});
  Dims dims = c.dims(0);
  dims[normalizeAxis(c.attributes().integer("axis"), dims.size())] = count;
  c.setDims(std::move(dims));
}

void inferUnique(InferContext& c) {
  const Dim count = c.unknown(Cause::Data, "it returns each distinct value once");
  c.setType(Type::tensor(DType::I64, {count}), 1);
  c.setDtype(DType::I64, 2);
  c.setType(Type::tensor(DType::I64, {count}), 3);
  Dims dims = c.attributes().has("axis") ? c.dims(0) : Dims{product(c.dims(0))};
  Dim& extent = dims[normalizeAxis(c.attributes().integer("axis"), dims.size())];
  c.setDims({std::exchange(extent, count)}, 2);
  c.setDims(std::move(dims));
}

void inferTopK(InferContext& c) {
  c.setDtype(DType::I64, 1);
  Dims dims = c.dims(0);
  dims[normalizeAxis(c.attributes().integer("axis", -1), dims.size())] =
      c.sizeFrom(1, c.value(1), "the elements of its K");
  c.setDims(dims);
  c.setDims(dims, 1);
}

}  // namespace

OpList selectionOps() {
  return {
      define<NonZero>("NonZero", 1),  {"NonMaxSuppression", 2, inferNonMaxSuppression},
      {"Compress", 2, inferCompress}, {"Unique", 1, inferUnique},
      {"TopK", 2, inferTopK},
  };
}

}  // namespace irscope
