#include <algorithm>
#include <cmath>

#include "core/compiler/ops/indexing.h"
#include "core/compiler/ops/op_def.h"
#include "core/runtime/judge/rounding.h"

// Errors are carried only through the few ops between two compared tensors.

namespace irscope {
namespace {

std::vector<Tensor> valuesOf(std::span<const Estimate> operands) {
  std::vector<Tensor> values;
  for (const Estimate& operand : operands) values.push_back(operand.value);
  return values;
}

Tensor moved(const Estimate& operand, double sign) {
  return zipped(operand.value, operand.error, [&](double x, double by) { return x + sign * by; })
      .castTo(operand.value.dtype());
}

Tensor larger(const Tensor& left, const Tensor& right) {
  return zipped(left, right, [](double x, double y) { return std::max(x, y); });
}

Tensor unboundedLike(const Tensor& tensor) {
  return mapped(tensor, [](double) { return INFINITY; });
}

/// A stored 2 is not the rounding of some number near it, to which a negative base could not be
/// raised.
bool isWholeExponent(const Node& op, const Estimate& operand) {
  return op.is("Pow") && operand.isStored &&
         std::ranges::all_of(operand.value.toDoubles(),
                             [](double x) { return x == std::round(x); });
}

/// Each operand in turn goes to both ends of its range.
void carryElementwise(const Node& op, std::span<const Estimate> operands, Estimate& result) {
  for (size_t i = 0; i < operands.size(); ++i) {
    const Estimate& operand = operands[i];
    if (!operand.error || (i == 1 && isWholeExponent(op, operand))) continue;
    std::vector<Tensor> values = valuesOf(operands);
    const auto reach = [&](double sign) {
      values[i] = moved(operand, sign);
      return distances(evaluate(op, values).at(0), result.value);
    };
    if (operand.isReal()) result.addError(larger(reach(1), reach(-1)));

    // The ends say nothing of a choice that is open, or of a divisor that may be zero.
    const bool isDivisor = (op.is("Div") && i == 1) || op.is("Reciprocal");
    const Tensor open = zipped(operand.value, operand.error, [&](double x, double by) {
      const bool isOpen = by != 0 && (!operand.isReal() || (isDivisor && by >= std::abs(x)));
      return isOpen || !std::isfinite(by) ? INFINITY : 0;
    });
    result.addError(broadcastTo(open, result.value.shape()));
  }
}

/// All operands go to one end together. That says nothing of which element a choice falls on.
void carryMonotone(const Node& op, std::span<const Estimate> operands,
                   std::span<Estimate> results) {
  for (const double sign : {1, -1}) {
    std::vector<Tensor> values = valuesOf(operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].error) values[i] = moved(operands[i], sign);
    }
    const std::vector<Tensor> ends = evaluate(op, values);
    for (size_t i = 0; i < results.size(); ++i) {
      Estimate& result = results[i];
      if (!result.value || hasTrait(op, Trait::ReadsOnlySizes)) continue;
      const Tensor reach = result.isReal() && ends[i].shape() == result.value.shape()
                               ? distances(ends[i], result.value)
                               : unboundedLike(result.value);
      result.error = result.error ? larger(result.error, reach) : reach;
    }
  }
}

void carryProducts(const Node& op, std::span<const Estimate> operands, Estimate& result) {
  // Independent errors within their bounds sum to more than this many roots of the bounds' squares
  // less than once in ten billion times (Hoeffding's inequality, for uniform errors).
  constexpr double kRoots = 4;
  const auto squares = [](const Tensor& tensor) {
    return mapped(tensor, [](double x) { return x * x; });
  };
  for (const size_t i : {0, 1}) {
    const Estimate& own = operands[i];
    if (!own.error) continue;
    const Tensor& other = operands[1 - i].value;
    std::array factors = own.hasScatteredErrors ? std::array{squares(own.error), squares(other)}
                                                : std::array{own.error, magnitudesOf(other)};
    const Tensor sums = sumOfProducts(op, factors[i], factors[1 - i]);
    const double alpha = std::abs(op.attributes.real("alpha", 1));
    result.addError(own.hasScatteredErrors
                        ? mapped(sums, [&](double sum) { return kRoots * std::sqrt(alpha * sum); })
                        : sums);
  }
  if (operands.size() < 3 || !operands[2].error) return;
  const Shape& shape = result.value.shape();
  Shape along = operands[2].error.shape();
  if (!op.is("Gemm")) along.resize(shape.size() - 1, 1);
  const double beta = std::abs(op.attributes.real("beta", 1));
  result.addError(mapped(broadcastTo(operands[2].error.reshaped(along), shape),
                         [&](double error) { return beta * error; }));
}

void carryReduction(const Node& op, std::span<const Estimate> operands, Estimate& result) {
  std::vector<Tensor> values = valuesOf(operands);
  values[0] = magnitudesOf(operands[0].value);
  const Tensor plain = evaluate(op, values).at(0);
  values[0] = zipped(values[0], operands[0].error, std::plus());
  result.addError(distances(evaluate(op, values).at(0), plain));
}

void carryBySampling(const Node& op, std::span<const Estimate> operands,
                     std::span<Estimate> results) {
  std::vector<std::vector<Tensor>> samples(results.size());
  for (const uint64_t draw : {1, 2}) {
    std::vector<Tensor> values = valuesOf(operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].error) values[i] = disturbed(values[i], operands[i].error, 2 * i + draw);
    }
    const std::vector<Tensor> sample = evaluate(op, values);
    for (size_t i = 0; i < results.size(); ++i) samples[i].push_back(sample[i]);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].value) results[i].addError(boundFromSamples(results[i].value, samples[i]));
  }
}

}  // namespace

void carryErrors(const Node& op, std::span<const Estimate> operands, std::span<Estimate> results) {
  const auto hasError = [](const Estimate& operand) { return static_cast<bool>(operand.error); };
  if (std::ranges::none_of(operands, hasError)) return;
  if (op.def->fusion == Fusion::Elementwise) return carryElementwise(op, operands, results[0]);

  const bool hasOpenChoice = std::ranges::any_of(operands, [](const Estimate& operand) {
    return operand.error && !operand.isReal() &&
           std::ranges::any_of(operand.error.as<double>(), [](double by) { return by != 0; });
  });
  if (hasOpenChoice) {
    for (Estimate& result : results) {
      if (result.value) result.error = unboundedLike(result.value);
    }
    return;
  }
  std::vector<Estimate> reals(operands.begin(), operands.end());
  for (Estimate& operand : reals) {
    if (!operand.isReal()) operand.error = {};
  }
  if (std::ranges::none_of(reals, hasError)) return;
  const Arithmetic arithmetic = op.def->arithmetic;
  if (arithmetic == Arithmetic::Exact) return carryMonotone(op, reals, results);
  if (arithmetic == Arithmetic::Products) return carryProducts(op, reals, results[0]);
  if (arithmetic == Arithmetic::Reduction) return carryReduction(op, reals, results[0]);
  carryBySampling(op, reals, results);
}

}  // namespace irscope
