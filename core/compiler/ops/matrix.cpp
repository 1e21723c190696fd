#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

void addScaled(double* __restrict to, const double* __restrict from, double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += factor * from[i];
}

struct MatMul {
  static void infer(InferContext& c) { inferMatMul(c, 1); }

  static void evaluate(EvalContext& c) {
    Tensor a = c.operand(0);
    Tensor b = c.operand(1);
    Shape batch = c.shape();
    batch.resize(batch.size() - (a.rank() > 1 ? 1 : 0) - (b.rank() > 1 ? 1 : 0));
    if (a.rank() == 1) a = a.reshaped({1, a.size()});
    if (b.rank() == 1) b = b.reshaped({b.size(), 1});
    const int64_t rows = a.shape()[a.rank() - 2];
    const int64_t depth = a.shape().back();
    const int64_t columns = b.shape().back();
    const auto batched = [&](const Tensor& matrices, int64_t height, int64_t width) {
      Shape shape = batch;
      shape.insert(shape.end(), {height, width});
      return broadcastTo(matrices, shape).toDoubles();
    };
    const std::vector<double> left = batched(a, rows, depth);
    const bool sharesRight = b.rank() == 2;
    const std::vector<double> right = sharesRight ? b.toDoubles() : batched(b, depth, columns);
    std::vector<double> output(elementCount(c.shape()));
    for (int64_t i = 0; i < elementCount(batch); ++i)
      multiplyAdd(left.data() + i * rows * depth,
                  right.data() + (sharesRight ? 0 : i * depth * columns),
                  output.data() + i * rows * columns, rows, depth, columns, columns);
    c.set(output);
  }
};

struct Gemm {
  static void infer(InferContext& c) {
    Dims a = c.dims(0, 2);
    Dims b = c.dims(1, 2);
    if (c.attributes().integer("transA") != 0) std::swap(a[0], a[1]);
    if (c.attributes().integer("transB") != 0) std::swap(b[0], b[1]);
    InferContext::unify(a[1], b[0], "the inner sizes of its matrices");
    c.setDims({a[0], b[1]});
  }

  static void evaluate(EvalContext& c) {
    const auto matrix = [&](size_t operand, const char* flag) {
      return c.attributes().integer(flag) != 0 ? transpose(c.operand(operand), {1, 0})
                                               : c.operand(operand);
    };
    const Tensor a = matrix(0, "transA");
    const Shape shape = c.shape();
    std::vector<double> products(elementCount(shape));
    multiplyAdd(a.toDoubles().data(), matrix(1, "transB").toDoubles().data(), products.data(),
                shape[0], a.shape()[1], shape[1], shape[1]);
    std::vector<double> output(products.size());
    addScaled(output.data(), products.data(), c.attributes().real("alpha", 1), std::ssize(output));
    if (c.has(2))
      addScaled(output.data(), c.broadcast(2).toDoubles().data(), c.attributes().real("beta", 1),
                std::ssize(output));
    c.set(output);
  }
};

}  // namespace

void multiplyAdd(const double* a, const double* b, double* c, int64_t rows, int64_t depth,
                 int64_t columns, int64_t pitch) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t k = 0; k < depth; ++k)
      addScaled(c + row * pitch, b + k * columns, a[row * depth + k], columns);
}

void inferMatMul(InferContext& c, size_t right) {
  const Dims& a = c.dims(0);
  const Dims& b = c.dims(right);
  if (a.empty() || b.empty()) fail("it cannot multiply a scalar");
  InferContext::unify(a.back(), b.size() == 1 ? b[0] : b[b.size() - 2],
                      "the inner sizes of its matrices");
  const auto batch = [](const Dims& dims) {
    return dims.size() > 2 ? Dims(dims.begin(), dims.end() - 2) : Dims{};
  };
  Dims dims = c.broadcast(batch(a), batch(b));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  c.setDims(std::move(dims));
}

OpList matrixOps() {
  return {define<MatMul>("MatMul", 2, Fusion::Producer), define<Gemm>("Gemm", 2, Fusion::Producer)};
}

}  // namespace irscope
