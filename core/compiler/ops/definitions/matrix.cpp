#include <algorithm>
#include <cmath>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

struct MatMul {
  static void infer(InferContext& c) { inferMatMul(c, 1); }
  static void evaluate(EvalContext& c) {
    c.set(multiplyMatrices(c.operand(0), c.operand(1), c.shape()));
  }
};

struct Det {
  static void infer(InferContext& c) {
    const Dims& dims = c.dims(0);
    if (dims.size() < 2) fail("its operand is no matrix");
    c.unify(dims.back(), dims[dims.size() - 2], "the sides of its matrices");
    c.setDims({dims.begin(), dims.end() - 2});
  }

  /// By Gaussian elimination with pivoting, which destroys the matrix.
  static double determinant(double* matrix, int64_t side) {
    double result = 1;
    for (int64_t k = 0; k < side && result != 0; ++k) {
      double* const top = matrix + k * side;
      double* pivot = top;
      for (double* row = top; row != matrix + side * side; row += side)
        if (std::abs(row[k]) > std::abs(pivot[k])) pivot = row;
      if (pivot != top) std::swap_ranges(top, top + side, pivot);
      result *= pivot != top ? -top[k] : top[k];
      for (double* row = top + side; row != matrix + side * side; row += side)
        for (int64_t i = k + 1; i < side; ++i) row[i] -= row[k] / top[k] * top[i];
    }
    return result;
  }
  static void evaluate(EvalContext& c) {
    const int64_t side = c.operand(0).shape().back();
    std::vector<double> matrices = c.operand(0).toDoubles();
    std::vector<double> results(elementCount(c.shape()));
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = determinant(matrices.data() + i * side * side, side);
    c.set(results);
  }
};

struct Gemm {
  static void infer(InferContext& c) { inferGemm(c, 1); }

  static void evaluate(EvalContext& c) {
    const auto matrix = [&](size_t operand, const char* flag) {
      return c.attributes().integer(flag) != 0 ? transpose(c.operand(operand), {1, 0})
                                               : c.operand(operand);
    };
    std::vector<double> output =
        multiplyMatrices(matrix(0, "transA"), matrix(1, "transB"), c.shape());
    const double alpha = c.attributes().real("alpha", 1);
    const double beta = c.attributes().real("beta", 1);
    const auto bias = c.has(2) ? c.broadcast(2).toDoubles() : std::vector<double>(output.size());
    for (size_t i = 0; i < output.size(); ++i) output[i] = alpha * output[i] + beta * bias[i];
    c.set(output);
  }
};

}  // namespace

void inferGemm(InferContext& c, size_t right) {
  Dims a = c.dims(0, 2);
  Dims b = c.dims(right, 2);
  if (c.attributes().integer("transA") != 0) std::swap(a[0], a[1]);
  if (c.attributes().integer("transB") != 0) std::swap(b[0], b[1]);
  c.unify(a[1], b[0], "the inner sizes of its matrices");
  c.setDims({a[0], b[1]});
  if (right == 1) c.requireBroadcastTo(2, {a[0], b[1]});
}

void inferMatMul(InferContext& c, size_t right) {
  const Dims& left = c.dims(0);
  c.setDims(dimsOfProduct(c, left, c.dims(right)));
}

Dims dimsOfProduct(InferContext& c, const Dims& a, const Dims& b) {
  if (a.empty() || b.empty()) fail("it cannot multiply a scalar");
  c.unify(a.back(), b.size() == 1 ? b[0] : b[b.size() - 2], "the inner sizes of its matrices");
  const auto batch = [](const Dims& dims) {
    return dims.size() > 2 ? Dims(dims.begin(), dims.end() - 2) : Dims{};
  };
  Dims dims = c.broadcast(batch(a), batch(b));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  return dims;
}

namespace {

OpList matrixOps() {
  using enum Arithmetic;
  return {define<MatMul>("MatMul", 2, Fusion::Producer).with(Products, Family::Matrix, matrixMacs),
          define<Gemm>("Gemm", 2, Fusion::Producer)
              .with(Products, Family::Matrix, matrixMacs, LayerForm{.bias = 2}),
          define<Det>("Det", 1)};
}

const OpRegistration kMatrixOps{matrixOps};

}  // namespace
}  // namespace irscope
