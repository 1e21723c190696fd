#include "core/compiler/sources/conversion/phrases.h"

#include <algorithm>
#include <numbers>

#include "core/support/error.h"

namespace irscope::phrases {
namespace {

/// Of sizes, where a plain Div keeps the expression.
bool isNeverNegative(const Draft& d, Value x) {
  const auto& contents = d.type(x).contents;
  if (!contents) return false;
  if (contents->exact)
    return std::ranges::all_of(contents->exact.toInts(), [](int64_t n) { return n >= 0; });
  return std::ranges::all_of(contents->symbolic, [](Dim dim) {
    return !isBareUnknown(dim) && lessOrEqual(0, dim) == Answer::Yes;
  });
}

}  // namespace

Value cast(Draft& d, Value x, DType dtype) {
  if (dtype == DType::Unknown) decline("the file does not give its type");
  return d.dtype(x) == dtype ? x : d.op("Cast", {x}, {{"to", static_cast<int64_t>(dtype)}});
}

Value listOf(Draft& d, const Values& parts) {
  Values lists;
  for (const Value part : parts) {
    const Value wide = cast(d, part, DType::I64);
    if (d.dims(wide) != Dims{0})
      lists.push_back(d.rank(wide) == 0 ? unsqueeze(d, wide, {0}) : wide);
  }
  return lists.empty() ? d.ints({}) : concat(d, lists, 0);
}

Value sizesOf(Draft& d, Value x, int64_t first, int64_t end) {
  if (first == 0 && end == kToTheEnd && !d.type(x).dims) return d.op("Shape", {x});
  const Dims& dims = d.dims(x);
  end = std::min<int64_t>(end, std::ssize(dims));
  if (first < 0 || first > end) fail("an operand has too few axes");
  const Dims chosen(dims.begin() + first, dims.begin() + end);
  if (const auto shape = Type::tensor(DType::I64, chosen).staticShape()) return d.ints(*shape);
  if (chosen.size() == dims.size()) return d.shared("Shape", {x});
  return d.shared("Shape", {x}, {{"start", first}, {"end", end}});
}

Value sizeOf(Draft& d, Value x, int64_t axis) {
  return sizesOf(d, x, d.axis(x, axis), d.axis(x, axis) + 1);
}

Value entryOf(Draft& d, Value list, int64_t index) {
  return d.op("Gather", {listOf(d, {list}), d.ints({index})});
}

Value reshape(Draft& d, Value x, Value shape) {
  const Tensor* known = d.data(shape);
  const bool mayHoldZero = !known || std::ranges::count(known->toInts(), 0) > 0;
  return d.op("Reshape", {x, shape},
              mayHoldZero ? Attributes{{"allowzero", int64_t{1}}} : Attributes{});
}

Value unsqueeze(Draft& d, Value x, const Shape& axes) {
  return axes.empty() ? x : d.op("Unsqueeze", {x, d.ints(axes)});
}

Value squeeze(Draft& d, Value x, const Shape& axes) {
  return axes.empty() ? x : d.op("Squeeze", {x, d.ints(axes)});
}

Value transpose(Draft& d, Value x, const Shape& permutation) {
  return std::ranges::is_sorted(permutation) ? x : d.op("Transpose", {x}, {{"perm", permutation}});
}

Value swapAxes(Draft& d, Value x, int64_t a, int64_t b) {
  Shape order = firstAxes(std::max<int64_t>(d.rank(x), 1));
  std::swap(order[d.axis(x, a)], order[d.axis(x, b)]);
  return transpose(d, x, order);
}

Value slice(Draft& d, Value x, int64_t axis, Value begin, Value end, int64_t step) {
  return d.op("Slice", {x, listOf(d, {begin}), listOf(d, {end}), d.ints({axis}), d.ints({step})});
}

Value slice(Draft& d, Value x, int64_t axis, int64_t begin, int64_t end, int64_t step) {
  return slice(d, x, axis, d.ints({begin}), d.ints({end}), step);
}

Value pick(Draft& d, Value x, int64_t axis, Value index) {
  return d.op("Gather", {x, d.rank(index) == 0 ? index : squeeze(d, index, {0})}, {{"axis", axis}});
}

Value concat(Draft& d, const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : d.op("Concat", parts, {{"axis", axis}});
}

Value stack(Draft& d, Values parts, int64_t axis) {
  for (Value& part : parts) part = unsqueeze(d, part, {axis});
  return concat(d, parts, axis);
}

Value reversed(Draft& d, Value x, const Shape& axes) {
  const auto each = [&](int64_t value) { return d.ints(Shape(axes.size(), value)); };
  return axes.empty() ? x : d.op("Slice", {x, each(-1), each(-kToTheEnd), d.ints(axes), each(-1)});
}

Value filled(Draft& d, Value shape, Value scalar) { return d.op("Expand", {scalar, shape}); }

Value positionsOf(Draft& d, Value x) {
  const Dim count = product(d.dims(x));
  const Value end = count.isStatic() ? d.integer(count.value()) : d.op("Size", {x});
  return reshape(d, d.op("Range", {d.integer(0), end, d.integer(1)}), sizesOf(d, x));
}

Value withValuesAt(Draft& d, Value x, Value positions, Value values, bool adds) {
  const auto flat = [&](Value value) { return reshape(d, value, d.ints({-1})); };
  const Value spread = d.op("Expand", {cast(d, values, d.dtype(x)), sizesOf(d, positions)});
  const Value changed = d.op("ScatterElements", {flat(x), flat(positions), flat(spread)},
                             adds ? Attributes{{"reduction", std::string("add")}} : Attributes{});
  return reshape(d, changed, sizesOf(d, x));
}

Value clip(Draft& d, Value x, double low, double high) {
  return d.op("Clip", {x, d.like(x, low), d.like(x, high)});
}

Value reduce(Draft& d, std::string_view kind, Value x, const Shape& axes, bool keepsAxes) {
  if (axes.empty() || d.rank(x) == 0) return x;
  std::set<int64_t> distinct;
  for (const int64_t axis : axes) distinct.insert(d.axis(x, axis));
  return d.op(kind, {x, d.ints({distinct.begin(), distinct.end()})},
              {{"keepdims", int64_t{keepsAxes}}});
}

Value reduceTruth(Draft& d, std::string_view kind, Value x, const Shape& axes, bool keepsAxes) {
  const Value numbers = cast(d, cast(d, x, DType::Bool), DType::I32);
  return cast(d, reduce(d, kind, numbers, axes, keepsAxes), DType::Bool);
}

Value floorDivide(Draft& d, Value a, Value b) {
  if (isFloat(d.dtype(a))) return d.op("Floor", {d.op("Div", {a, b})});
  if (isNeverNegative(d, a) && isNeverNegative(d, b)) return d.op("Div", {a, b});
  return d.op("Div", {d.op("Sub", {a, d.op("Mod", {a, b})}), b});
}

Value floorModulo(Draft& d, Value a, Value b) {
  if (!isFloat(d.dtype(a))) return d.op("Mod", {a, b});
  const Value rest = d.op("Mod", {a, b}, {{"fmod", int64_t{1}}});
  const Value hasOtherSign = d.op("Less", {d.op("Mul", {rest, d.op("Sign", {b})}), d.like(a, 0)});
  return d.op("Where", {hasOtherSign, d.op("Add", {rest, b}), rest});
}

Value arcTangent(Draft& d, Value y, Value x) {
  const Value zero = d.like(x, 0);
  const Value slope = d.op("Where", {d.op("Equal", {y, zero}), y, d.op("Div", {y, x})});
  const Value angle = d.op("Atan", {slope});
  // 1/y has the sign of a zero too.
  const Value isBelow = d.op("Less", {d.op("Reciprocal", {y}), zero});
  const Value turn =
      d.op("Where", {isBelow, d.like(x, -std::numbers::pi), d.like(x, std::numbers::pi)});
  return d.op("Where", {d.op("Less", {x, zero}), d.op("Add", {angle, turn}), angle});
}

Value choose(Draft& d, Value condition, Value whenTrue, Value whenFalse) {
  if (d.dtype(whenTrue) != DType::Bool) return d.op("Where", {condition, whenTrue, whenFalse});
  return d.op("Or", {d.op("And", {condition, whenTrue}),
                     d.op("And", {d.op("Not", {condition}), whenFalse})});
}

}  // namespace irscope::phrases
