#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions/definitions.h"

namespace irscope {
namespace {

using Addends = std::span<const double>;

std::vector<bool> reducedAxes(const Attributes& attributes, const std::vector<int64_t>& axes,
                              size_t rank) {
  if (!axes.empty()) return axisMask(axes, rank);
  std::vector<bool> all(rank, attributes.integer("noop_with_empty_axes") == 0);
  return all;
}

Dims reducedDims(const Dims& dims, const std::vector<bool>& reduced, const Attributes& attributes) {
  Dims kept;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    if (!reduced[axis] || attributes.integer("keepdims", 1) != 0)
      kept.push_back(reduced[axis] ? Dim(1) : dims[axis]);
  return kept;
}

/// `combine`, where given, reduces symbolic sizes.
void inferReduce(InferContext& c, Dim (*combine)(Dim, Dim)) {
  const auto axes = c.has(1) ? c.ints(1) : std::vector<int64_t>{};
  const bool keepsDims = c.attributes().integer("keepdims", 1) != 0;
  if (axes && axes->empty() && !keepsDims && c.attributes().integer("noop_with_empty_axes") == 0)
    c.setDims({});
  const Dims& source = c.dims(0);
  if (!axes) {
    const auto count = c.values(1);
    if (!keepsDims && (!count || count->size() > source.size())) return c.rankFrom(1, "its axes");
    Dims dims(source.size() - (keepsDims ? 0 : count->size()));
    for (Dim& dim : dims) dim = c.unknownFrom(1, "its axes");
    return c.setDims(std::move(dims));
  }
  const Dims dims =
      reducedDims(source, reducedAxes(c.attributes(), *axes, source.size()), c.attributes());
  if (c.isExacting() && !keepsDims && !axes->empty() && std::ranges::min(*axes) < 0)
    c.require(atLeast(product(source), 1),
              "an operand that is not empty, or ONNX Runtime overlooks its negative axes");
  c.setDims(dims);
  if (!combine || !c.type(0).contents || c.exact(0) || product(dims) != Dim(1)) return;
  const Dims values = *c.values(0);
  if (values.empty()) return;
  c.setValues({std::accumulate(values.begin() + 1, values.end(), values.front(), combine)});
}

/// The operand with the reduced axes moved last, so that each result reduces one row.
Tensor rowsToReduce(const Tensor& source, const std::vector<bool>& reduced) {
  std::vector<int64_t> order(source.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](int64_t axis) { return !reduced[axis]; });
  return transpose(source, order);
}

template <typename T, typename Reduce>
void reduceRows(EvalContext& c, const std::vector<T>& rows, const Reduce& reduce) {
  std::vector<T> results(elementCount(c.shape()));
  const size_t length = results.empty() ? 0 : rows.size() / results.size();
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = reduce(std::span(rows).subspan(i * length, length));
  c.set(results);
}

/// How integers are reduced without the rounding of a double. They wrap round.
struct Exact {
  int64_t (*combine)(int64_t, int64_t) = nullptr;
  /// The same for sizes.
  Dim (*sizes)(Dim, Dim) = nullptr;
};

constexpr Exact kSum{
    [](int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); },
    [](Dim a, Dim b) { return a + b; }};
constexpr Exact kProduct{
    [](int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); },
    [](Dim a, Dim b) { return a * b; }};
constexpr Exact kMax{[](int64_t a, int64_t b) { return std::max(a, b); }, maxOf};
constexpr Exact kMin{[](int64_t a, int64_t b) { return std::min(a, b); }, minOf};
constexpr Exact kInexact;

/// An infinity becomes the end of the type's range.
int64_t saturated(double value, DType dtype) {
  if (!std::isinf(value)) return static_cast<int64_t>(value);
  if (!isSignedInteger(dtype)) return value < 0 ? 0 : -1;
  const int64_t highest = INT64_MAX >> (64 - bitWidth(dtype));
  return value < 0 ? ~highest : highest;
}

void evaluateReduce(EvalContext& c, double (*onReals)(Addends), const Exact& exact) {
  const Tensor& source = c.operand(0);
  const auto axes = c.has(1) ? c.operand(1).toInts() : std::vector<int64_t>{};
  const Tensor rows = rowsToReduce(source, reducedAxes(c.attributes(), axes, source.rank()));
  if (isFloat(c.dtype()) || !exact.combine) return reduceRows(c, rows.toDoubles(), onReals);
  requireSignedRange(c);
  reduceRows(c, rows.toInts(), [&](std::span<const int64_t> row) {
    if (row.empty()) return saturated(onReals({}), c.dtype());
    return std::accumulate(row.begin() + 1, row.end(), row.front(), exact.combine);
  });
}

template <double (*OnReals)(Addends), const Exact& OnIntegers = kInexact>
OpDef reduction(std::string_view name) {
  return OpDef{name, 1, [](InferContext& c) { inferReduce(c, OnIntegers.sizes); },
               [](EvalContext& c) { evaluateReduce(c, OnReals, OnIntegers); }}
      .with(Family::Reduction, Trait::ReducesAxes);
}

double sum(Addends row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double mean(Addends row) { return sum(row) / static_cast<double>(row.size()); }
double squares(Addends row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }
double norm(Addends row) { return std::sqrt(squares(row)); }
double multiplied(Addends row) {
  return std::accumulate(row.begin(), row.end(), 1.0, std::multiplies<>());
}

template <int Sign>
double extreme(Addends row) {
  double best = -Sign * HUGE_VAL;
  for (const double value : row)
    if (std::isnan(value) || Sign * value > Sign * best) best = value;
  return best;
}

double magnitudes(Addends row) {
  return std::accumulate(row.begin(), row.end(), 0.0,
                         [](double total, double x) { return total + std::abs(x); });
}
double logSum(Addends row) { return std::log(sum(row)); }

double logSumExp(Addends row) {
  const double peak = extreme<+1>(row);
  if (!std::isfinite(peak)) return peak;
  double total = 0;
  for (const double value : row) total += std::exp(value - peak);
  return peak + std::log(total);
}

template <typename T, typename Combine>
void accumulateLines(EvalContext& c, std::vector<T> values, T initial, const Combine& combine) {
  const Lines lines(c.shape(), normalizeAxis(c.integer(1), c.operand(0).rank()));
  const bool isExclusive = c.attributes().integer("exclusive") != 0;
  const bool isReversed = c.attributes().integer("reverse") != 0;
  for (int64_t line = 0; line < lines.count; ++line) {
    T total = initial;
    for (int64_t i = 0; i < lines.length; ++i) {
      T& value = values[lines.at(line, isReversed ? lines.length - 1 - i : i)];
      const T before = std::exchange(total, combine(total, value));
      value = isExclusive ? before : total;
    }
  }
  c.set(values);
}

template <typename OnReals, const Exact& OnIntegers, int Initial>
void evaluateCumulative(EvalContext& c) {
  if (isFloat(c.dtype()))
    return accumulateLines<double>(c, c.operand(0).toDoubles(), Initial, OnReals());
  accumulateLines<int64_t>(c, c.operand(0).toInts(), Initial, OnIntegers.combine);
}

template <int Sign>
struct ArgExtreme {
  static std::vector<bool> axisOf(const Attributes& attributes, size_t rank) {
    return axisMask({attributes.integer("axis")}, rank);
  }
  static void infer(InferContext& c) {
    c.setDtype(DType::I64);
    const Dims dims =
        reducedDims(c.dims(0), axisOf(c.attributes(), c.dims(0).size()), c.attributes());
    const Dim extent = c.dims(0)[normalizeAxis(c.attributes().integer("axis"), c.dims(0).size())];
    c.require(anyOf({atLeast(extent, 1), sameSize(product(dims), 0)}), "an element to choose");
    c.setDims(dims);
  }
  static void evaluate(EvalContext& c) {
    const bool takesLast = c.attributes().integer("select_last_index") != 0;
    const Tensor rows = rowsToReduce(c.operand(0), axisOf(c.attributes(), c.operand(0).rank()));
    reduceRows(c, rows.toDoubles(), [&](Addends row) {
      size_t best = 0;
      for (size_t i = 1; i < row.size(); ++i)
        if (Sign * row[i] > Sign * row[best] || (takesLast && row[i] == row[best])) best = i;
      return static_cast<double>(best);
    });
  }
};

OpList reductionOps() {
  return {
      reduction<sum, kSum>("ReduceSum").with(Arithmetic::Reduction),
      reduction<multiplied, kProduct>("ReduceProd"),
      reduction<extreme<+1>, kMax>("ReduceMax").with(Arithmetic::Exact),
      reduction<extreme<-1>, kMin>("ReduceMin").with(Arithmetic::Exact),
      reduction<magnitudes>("ReduceL1").with(Arithmetic::Reduction),
      reduction<logSum>("ReduceLogSum"),
      reduction<logSumExp>("ReduceLogSumExp"),
      OpDef{"CumSum", 2, inferSameShape, evaluateCumulative<std::plus<>, kSum, 0>}.with(
          Arithmetic::Reduction, Family::Reduction),
      {"CumProd", 2, inferSameShape, evaluateCumulative<std::multiplies<>, kProduct, 1>},
      reduction<mean>("ReduceMean").with(Arithmetic::Reduction),
      reduction<squares>("ReduceSumSquare").with(Arithmetic::Reduction),
      reduction<norm>("ReduceL2").with(Arithmetic::Reduction),
      define<ArgExtreme<+1>>("ArgMax", 1).with(Arithmetic::Exact, Family::Reduction),
      define<ArgExtreme<-1>>("ArgMin", 1).with(Arithmetic::Exact, Family::Reduction),
  };
}

const OpRegistration kReductionOps{reductionOps};

}  // namespace
}  // namespace irscope
