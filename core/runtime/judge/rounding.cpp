#include "core/runtime/judge/rounding.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/expansion.h"
#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"

namespace irscope {
namespace {

/// Roundings that a short formula may take: a division as a product with the reciprocal, say.
constexpr double kFormula = 4;
/// Roundings that a polynomial for a function may be off by.
constexpr double kApproximation = 16;

/// In roundings of the sum of the terms' magnitudes. Those of a long sum mostly cancel.
double scatterOfSum(double terms) { return kFormula + std::sqrt(terms); }
/// In roundings of the sum itself. Adding equal terms rounds the same way each time.
double driftOfSum(double terms) { return terms / 2; }

double termsOfProducts(const Node& op, std::span<const Tensor> operands, const Tensor& result) {
  if (op.is("MatMul")) return static_cast<double>(operands[0].shape().back());
  return static_cast<double>(operands[1].size()) / static_cast<double>(result.shape()[1]);
}

double termsOfReduction(const Node& op, std::span<const Tensor> operands, const Tensor& result) {
  if (op.attributes.has("kernel_shape")) {
    return static_cast<double>(elementCount(op.attributes.integers("kernel_shape")));
  }
  if (op.is("CumSum")) {
    return static_cast<double>(
        result.shape()[normalizeAxis(operands[1].toInts().at(0), result.rank())]);
  }
  return static_cast<double>(operands[0].size()) / static_cast<double>(result.size());
}

/// Each rule gives its bound in inner roundings.
class Rules {
 public:
  Rules(const Node& op, std::span<const Tensor> operands, const Tensor& result)
      : op_(op), operands_(operands), result_(result) {}

  Tensor apply() const {
    switch (op_.def->arithmetic) {
      case Arithmetic::Unknown:
      case Arithmetic::Exact:
        return {};
      case Arithmetic::Basic:
        return mapped(result_, [](double y) { return kFormula * std::abs(y); });
      case Arithmetic::Addition:
        return addition();
      case Arithmetic::Function:
        // What goes through exp magnifies the rounding of its exponent.
        return mapped(result_, [](double y) {
          return y == 0 ? 0 : std::abs(y) * (kApproximation + 2 * std::abs(std::logb(y)));
        });
      case Arithmetic::UnitFunction:
        return mapped(result_, [](double y) { return kApproximation * (1 + std::abs(y)); });
      case Arithmetic::Gate:
        return mapped(operands_[0], [](double x) { return kApproximation * std::abs(x); });
      case Arithmetic::Products:
        return sum(sumOfProducts(op_, magnitudesOf(operands_[0]), magnitudesOf(operands_[1]),
                                 operands_.size() > 2 && operands_[2] ? magnitudesOf(operands_[2])
                                                                      : Tensor()),
                   termsOfProducts(op_, operands_, result_));
      case Arithmetic::Reduction:
        return sum(with({magnitudesOf(operands_[0])}), termsOfReduction(op_, operands_, result_));
      case Arithmetic::Softmax:
        return softmax();
      case Arithmetic::Normalization:
        return normalization();
      case Arithmetic::Affine:
        return affine();
    }
    return {};
  }

 private:
  /// The result for other leading operands.
  Tensor with(std::vector<Tensor> leading) const {
    leading.insert(leading.end(), operands_.begin() + std::ssize(leading), operands_.end());
    return evaluate(op_, leading).at(0);
  }

  Tensor sum(const Tensor& magnitudes, double terms) const {
    const double scatter = scatterOfSum(terms);
    const double drift = driftOfSum(terms);
    return zipped(magnitudes, result_,
                  [&](double all, double y) { return scatter * all + drift * std::abs(y); });
  }

  Tensor addition() const {
    const auto terms = static_cast<double>(op_.attributes.integer(kAccumulatedTerms));
    const double count =
        static_cast<double>(operands_.size()) + std::sqrt(terms) + driftOfSum(terms);
    Tensor total(DType::F64, result_.shape());
    for (const Tensor& operand : operands_) {
      total = zipped(total, broadcastTo(operand, result_.shape()),
                     [&](double sum, double x) { return sum + count * std::abs(x); });
    }
    return total;
  }

  Tensor softmax() const {
    const Shape& shape = result_.shape();
    const size_t axis = normalizeAxis(op_.attributes.integer("axis", -1), shape.size());
    const auto terms = static_cast<double>(
        op_.attributes.integer("flatten") != 0 ? extentOf(shape, axis) : shape[axis]);
    const double own = kApproximation + scatterOfSum(terms) + driftOfSum(terms);
    if (op_.is("LogSoftmax")) {
      return zipped(operands_[0], result_, [&](double x, double y) {
        return own + kFormula * (std::abs(x) + std::abs(y));
      });
    }
    return mapped(result_,
                  [&](double y) { return y == 0 ? 0 : y * (own + 2 * std::abs(std::logb(y))); });
  }

  /// The mean is a sum. The variance is one too, and loses what the mean's square cancels of it.
  Tensor normalization() const {
    const Shape& shape = result_.shape();
    const bool isByChannel = op_.is("InstanceNormalization") || op_.is("GroupNormalization");
    const int64_t rows =
        isByChannel
            ? shape[0] * op_.attributes.integer("num_groups", shape[1])
            : extentOf(shape, 0, normalizeAxis(op_.attributes.integer("axis", -1), shape.size()));
    const auto spread = [&](size_t operand) {
      if (operand >= operands_.size() || !operands_[operand]) return Tensor(DType::F64, shape);
      Shape along = operands_[operand].shape();
      if (isByChannel) along.resize(shape.size() - 1, 1);
      return broadcastTo(operands_[operand].reshaped(along), shape).castTo(DType::F64);
    };
    const std::array tensors{operands_[0].castTo(DType::F64), spread(1), spread(2)};
    const auto [x, scale, bias] =
        std::array{tensors[0].as<double>(), tensors[1].as<double>(), tensors[2].as<double>()};

    Tensor bound(DType::F64, shape);
    const int64_t length = result_.size() / rows;
    const auto terms = static_cast<double>(length);
    const double epsilon = op_.attributes.real("epsilon", 1e-5F);
    for (int64_t first = 0; first < result_.size(); first += length) {
      double mean = 0;
      double square = 0;
      for (const double value : x.subspan(first, length)) {
        mean += op_.is("RMSNormalization") ? 0 : value / terms;
        square += value * value / terms;
      }
      const double variance = std::max(square - mean * mean, 0.0) + epsilon;
      const double ofMean =
          scatterOfSum(terms) * std::sqrt(square) + driftOfSum(terms) * std::abs(mean);
      const double ofVariance = scatterOfSum(terms) * square + driftOfSum(terms) * mean * mean;
      for (int64_t i = first; i < first + length; ++i) {
        const double centred =
            ofMean + kFormula * std::abs(x[i]) + std::abs(x[i] - mean) * ofVariance / variance;
        bound.mutableAs<double>()[i] =
            centred * std::abs(scale[i]) / std::sqrt(variance) + kFormula * std::abs(bias[i]);
      }
    }
    return bound;
  }

  Tensor affine() const {
    const Tensor magnitudes =
        with({magnitudesOf(operands_[0]), magnitudesOf(operands_[1]), magnitudesOf(operands_[2]),
              mapped(operands_[3], [](double mean) { return -std::abs(mean); })});
    return mapped(magnitudes, [](double all) { return 2 * kFormula * std::abs(all); });
  }

  const Node& op_;
  std::span<const Tensor> operands_;
  const Tensor& result_;
};

}  // namespace

Roundoff Roundoff::of(DType dtype) {
  const DType inner = dtype == DType::F64 ? DType::F64 : DType::F32;
  return {unitRoundoff(inner), unitRoundoff(dtype),
          std::max(underflowOf(dtype), underflowOf(inner))};
}

Tensor sumOfProducts(const Node& op, const Tensor& left, const Tensor& right, const Tensor& bias) {
  Node plain = op;
  for (const char* coefficient : {"alpha", "beta"}) {
    if (op.is("Gemm"))
      plain.attributes.set(coefficient, std::abs(op.attributes.real(coefficient, 1)));
  }
  std::vector<Tensor> operands{left.castTo(DType::F64), right};
  if (bias) operands.push_back(bias);
  plain.operands.resize(operands.size());
  return evaluate(plain, operands).at(0);
}

Tensor roundingOf(const Node& op, std::span<const Tensor> operands, const Tensor& result,
                  const Roundoff& roundoff) {
  Tensor bound = result.size() == 0 ? Tensor() : Rules(op, operands, result).apply();
  if (!bound) return bound;
  const Tensor wide = result.castTo(DType::F64);
  const double* y = wide.as<double>().data();
  double* to = bound.mutableAs<double>().data();
  for (int64_t i = 0; i < result.size(); ++i) {
    to[i] = roundoff.inner * to[i] + 2 * roundoff.result * std::abs(y[i]) + roundoff.underflow;
  }
  return bound;
}

}  // namespace irscope
