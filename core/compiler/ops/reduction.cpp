#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/compiler/ops/definitions.h"

namespace irscope {
namespace {

using Reals = std::span<const double>;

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
  c.setDims(dims);
  if (!combine || !c.type(0).contents || c.exact(0) || product(dims) != Dim(1)) return;
  const Dims values = *c.values(0);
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

void evaluateReduce(EvalContext& c, double (*onReals)(Reals), Dim (*onIntegers)(Dim, Dim)) {
  const Tensor& source = c.operand(0);
  const auto axes = c.has(1) ? c.operand(1).toInts() : std::vector<int64_t>{};
  const Tensor rows = rowsToReduce(source, reducedAxes(c.attributes(), axes, source.rank()));
  if (!isFloat(c.dtype()) && rows.size() == 0) throw Unsupported("a reduction of no integers");
  if (isFloat(c.dtype()) || !onIntegers) return reduceRows(c, rows.toDoubles(), onReals);
  reduceRows(c, rows.toInts(), [&](std::span<const int64_t> row) {
    return std::accumulate(row.begin() + 1, row.end(), Dim(row.front()), onIntegers).value();
  });
}

template <double (*OnReals)(Reals), Dim (*OnSizes)(Dim, Dim) = nullptr>
OpDef reduction(std::string_view name) {
  return {name, 1, [](InferContext& c) { inferReduce(c, OnSizes); },
          [](EvalContext& c) { evaluateReduce(c, OnReals, OnSizes); }};
}

double sum(Reals row) { return std::accumulate(row.begin(), row.end(), 0.0); }
double mean(Reals row) { return sum(row) / static_cast<double>(row.size()); }
double squares(Reals row) { return std::inner_product(row.begin(), row.end(), row.begin(), 0.0); }
double norm(Reals row) { return std::sqrt(squares(row)); }
double multiplied(Reals row) {
  return std::accumulate(row.begin(), row.end(), 1.0, std::multiplies<>());
}

template <int Sign>
double extreme(Reals row) {
  double best = -Sign * HUGE_VAL;
  for (const double value : row)
    if (std::isnan(value) || Sign * value > Sign * best) best = value;
  return best;
}

template <int Sign>
struct ArgExtreme {
  static std::vector<bool> axisOf(const Attributes& attributes, size_t rank) {
    return axisMask({attributes.integer("axis")}, rank);
  }
  static void infer(InferContext& c) {
    c.setDtype(DType::I64);
    c.setDims(reducedDims(c.dims(0), axisOf(c.attributes(), c.dims(0).size()), c.attributes()));
  }
  static void evaluate(EvalContext& c) {
    const bool takesLast = c.attributes().integer("select_last_index") != 0;
    const Tensor rows = rowsToReduce(c.operand(0), axisOf(c.attributes(), c.operand(0).rank()));
    reduceRows(c, rows.toDoubles(), [&](Reals row) {
      size_t best = 0;
      for (size_t i = 1; i < row.size(); ++i)
        if (Sign * row[i] > Sign * row[best] || (takesLast && row[i] == row[best])) best = i;
      return static_cast<double>(best);
    });
  }
};

}  // namespace

OpList reductionOps() {
  return {
      reduction<sum, [](Dim a, Dim b) { return a + b; }>("ReduceSum"),
      reduction<multiplied, [](Dim a, Dim b) { return a * b; }>("ReduceProd"),
      reduction<extreme<+1>, maxOf>("ReduceMax"),
      reduction<extreme<-1>, minOf>("ReduceMin"),
      reduction<mean>("ReduceMean"),
      reduction<squares>("ReduceSumSquare"),
      reduction<norm>("ReduceL2"),
      define<ArgExtreme<+1>>("ArgMax", 1),
      define<ArgExtreme<-1>>("ArgMin", 1),
  };
}

}  // namespace irscope
