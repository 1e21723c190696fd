#include "core/compiler/sources/tflite/layer.h"

#include <algorithm>
#include <limits>

#include "core/compiler/ir/low_bit.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/indexing.h"

namespace irscope::tflite {
namespace {

constexpr int64_t kImageRank = 4;

bool isTurnBack(const Node& node) {
  return node.is("Transpose") && node.attributes.integers("perm") == kToNhwc;
}

/// Wider integers with a scale are biases, or indices that a converter has marked in passing.
std::optional<Grid> gridOfSmallIntegers(const Node* node, size_t result) {
  if (!node || result >= node->results.size() || !node->results[result].declared) return {};
  return bitWidth(node->results[result].declared->dtype) <= 16 ? Grid::of(*node, result)
                                                               : std::nullopt;
}

Tensor zerosIn(DType dtype, const Tensor& zeros) {
  return isLowBit(dtype) ? encodeLowBit(dtype, zeros.shape(), zeros.toDoubles())
                         : zeros.castTo(dtype);
}

Tensor transposedData(const Tensor& data, const Shape& permutation) {
  if (!isLowBit(data.dtype())) return transpose(data, permutation);
  const Tensor wide = transpose(data.castTo(DType::F32), permutation);
  return encodeLowBit(data.dtype(), wide.shape(), wide.toDoubles(), {.saturates = false});
}

}  // namespace

Value Layer::stored(size_t operand) const {
  if (!has(operand)) fail("its operand ", operand, " is missing");
  return d.root().operand(operand);
}

int64_t Layer::setting(size_t operand, std::string_view what) const {
  const Shape values = d.knownInts(stored(operand), what);
  if (values.size() != 1) fail("its operand ", operand, " is not one number");
  return values[0];
}

std::optional<Grid> Layer::gridOf(size_t operand) const {
  const auto [node, result] = d.sourceInFile(operand);
  return gridOfSmallIntegers(node, result);
}

std::optional<Grid> Layer::resultGrid(size_t result) const {
  return gridOfSmallIntegers(&d.root(), result);
}

DType Layer::resultType(size_t result) const {
  if (result >= d.root().results.size()) fail("it has too few results");
  return d.root().results[result].declared->dtype;
}

void Layer::turnIfFree(size_t first, size_t count) {
  bool isFree = false;
  for (size_t operand = first; operand < first + count; ++operand) {
    const auto& dims = d.type(stored(operand)).dims;
    if (!dims || dims->size() > kImageRank) return;
    isFree |= isTurnBack(d.producer(stored(operand)));
  }
  isTurned_ = isFree;
}

int64_t Layer::axis(size_t operand, int64_t axis) const {
  axis = d.axis(stored(operand), axis);
  if (isTurned_ && d.rank(stored(operand)) != kImageRank) fail("its operands differ in rank");
  return isTurned_ ? kToNhwc[axis] : axis;
}

Value Layer::dequantised(Value integers, const Grid& grid) {
  Attributes attributes;
  if (!grid.isPerTensor()) attributes.set("axis", grid.axis);
  if (grid.blockSize > 0) attributes.set("block_size", grid.blockSize);
  return d.shared(
      "DequantizeLinear",
      {integers, d.constant(grid.scale), d.constant(zerosIn(d.dtype(integers), grid.zero))},
      std::move(attributes));
}

Value Layer::quantised(Value x, const Grid& grid, DType dtype) {
  if (!grid.isPerTensor()) decline("its result has a scale for each channel");
  if (!isFloat(d.dtype(x))) decline("its result is quantised, and its operands are not");
  return d.op("QuantizeLinear", {phrases::cast(d, x, DType::F32), d.constant(grid.scale),
                                 d.constant(zerosIn(dtype, grid.zero))});
}

Value Layer::onGrid(Value x, const Grid& grid, DType dtype) {
  return dequantised(quantised(x, grid, dtype), grid);
}

/// No value unless it is a constant, or one that is only widened. Missing axes are added in front.
Value Layer::constantPermuted(Value stored, const Shape& permutation) {
  const Node& node = d.producer(stored);
  if (node.is("Cast") || node.is("Identity")) {
    const Value inner = constantPermuted(node.operand(0), permutation);
    return inner ? phrases::cast(d, inner, d.dtype(stored)) : inner;
  }
  if (!node.data) return {};
  Shape shape = node.data.shape();
  shape.insert(shape.begin(), permutation.size() - shape.size(), 1);
  return d.constant(transposedData(node.data.reshaped(shape), permutation), node.name + ".turned");
}

Value Layer::read(size_t operand, const std::optional<Grid>& grid, Shape permutation) {
  if (isComplex(operand)) decline("it works on complex numbers");
  Value value = stored(operand);
  const auto isPlain = [&] { return std::ranges::is_sorted(permutation); };
  if (const Node& source = d.producer(value);
      isTurnBack(source) ? grid || !isPlain() : source.is("Transpose") && !grid && !isPlain()) {
    const Shape first = source.attributes.integers("perm");
    if (permutation.empty()) permutation = firstAxes(std::ssize(first));
    if (permutation.size() != first.size()) fail("its operand has ", first.size(), " axes");
    for (int64_t& axis : permutation) axis = first[axis];
    value = source.operand(0);
  }
  const int64_t missing = isPlain() ? 0 : std::ssize(permutation) - d.rank(value);
  if (missing < 0) fail("its operand has ", d.rank(value), " axes");
  const Value moved =
      isPlain() || (grid && grid->blockSize > 0) ? Value{} : constantPermuted(value, permutation);
  if (moved && !grid) return moved;
  if (moved) {
    Grid turned = *grid;
    turned.axis = std::ranges::find(permutation, grid->axis + missing) - permutation.begin();
    return dequantised(moved, turned);
  }
  if (grid) value = dequantised(value, *grid);
  if (isPlain()) return value;
  value = d.shared("Transpose", {phrases::unsqueeze(d, value, firstAxes(missing))},
                   {{"perm", permutation}});
  // A layer is known for a quantised one by the dequantisers right before it.
  return grid && grid->isPerTensor() ? onGrid(value, *grid, d.dtype(stored(operand))) : value;
}

Value Layer::readTurned(size_t operand, const std::optional<Grid>& grid) {
  const bool isAnyOrder = isTurned_ && d.rank(stored(operand)) < kImageRank &&
                          product(d.dims(stored(operand))) == Dim(1);
  return read(operand, grid, isTurned_ && !isAnyOrder ? kToNchw : Shape{});
}

Value Layer::real(size_t operand) { return readTurned(operand, gridOf(operand)); }

Value Layer::copied(size_t operand) {
  const auto own = gridOf(operand);
  const auto result = resultGrid();
  return readTurned(operand, result && own && !own->isPerTensor() ? own : result);
}

Value Layer::permuted(size_t operand, const Shape& permutation) {
  return read(operand, gridOf(operand), permutation);
}

Value Layer::bias(size_t operand, size_t input, size_t weights) {
  if (!has(operand)) return {};
  Value integers = stored(operand);
  const auto left = gridOf(input);
  const auto right = gridOf(weights);
  if (!left || !right) return permuted(operand, {});
  std::vector<double> steps = right->scale.toDoubles();
  for (double& step : steps) step *= left->scale.at(0);
  const Value scale = d.constant(Tensor::fromDoubles(DType::F32, right->scale.shape(), steps));
  // DequantizeLinear takes no i64.
  if (const Node& wide = d.producer(integers);
      wide.data.dtype() == DType::I64 &&
      wide.data.castTo(DType::I32).castTo(DType::I64) == wide.data)
    integers = d.constant(wide.data.castTo(DType::I32), wide.name + ".i32");
  if (d.dtype(integers) == DType::I32)
    return d.op("DequantizeLinear", {integers, scale}, {{"axis", int64_t{0}}});
  return d.op("Mul", {phrases::cast(d, integers, DType::F32), scale});
}

bool Layer::isHybrid(size_t input, size_t weights) const {
  return isFloat(d.dtype(stored(input))) && gridOf(weights);
}

Value Layer::quantisedAsItRuns(Value x, bool isAsymmetric) {
  const Shape axes = axesBetween(1, d.rank(x));
  const auto end = [&](std::string_view kind, std::string_view reduction, Value of) {
    return d.op(kind, {phrases::reduce(d, reduction, of, axes, false), d.like(x, 0)});
  };
  const Value low = isAsymmetric ? end("Min", "ReduceMin", x) : d.like(x, 0);
  const Value high = end("Max", "ReduceMax", isAsymmetric ? x : d.op("Abs", {x}));
  const Value step = d.op("Div", {d.op("Sub", {high, low}), d.like(x, isAsymmetric ? 255 : 127)});
  const Value scale = d.op("Max", {step, d.like(x, std::numeric_limits<float>::min())});
  const Value offset = d.op("Sub", {d.like(x, isAsymmetric ? -128 : 0), d.op("Div", {low, scale})});
  const Value zero =
      phrases::cast(d, phrases::clip(d, d.op("Round", {offset}), -128, 127), DType::I8);
  const Attributes byRow{{"axis", int64_t{0}}};
  return d.op("DequantizeLinear", {d.op("QuantizeLinear", {x, scale, zero}, byRow), scale, zero},
              byRow);
}

void Layer::finish(Value x, size_t result) {
  const std::string activation = options().text("fused_activation_function");
  if (activation == "RELU")
    x = d.op("Relu", {x});
  else if (activation == "RELU6")
    x = phrases::clip(d, x, 0, 6);
  else if (activation == "RELU_N1_TO_1")
    x = phrases::clip(d, x, -1, 1);
  else if (!activation.empty())
    decline("it has the fused activation ", activation);
  finishAsItIs(x, result);
}

void Layer::finishAsItIs(Value x, size_t result) {
  const auto grid = resultGrid(result);
  x = grid ? quantised(x, *grid, resultType(result)) : phrases::cast(d, x, resultType(result));
  if (isTurned_ && d.rank(x) == kImageRank) {
    d.setTwin(x, result);
    x = phrases::transpose(d, x, kToNhwc);
  }
  d.set(x, result);
}

}  // namespace irscope::tflite
