#pragma once

#include "core/compiler/ops/indexing.h"
#include "core/compiler/sources/conversion/draft.h"

// What conversions often say in our ops.

namespace irscope::phrases {

inline constexpr int64_t kToTheEnd = INT64_MAX;

Value cast(Draft& d, Value x, DType dtype);
/// Scalars and lists of integers, as one list of i64.
Value listOf(Draft& d, const Values& parts);
/// The sizes of these axes, as a list; a constant if they are static.
Value sizesOf(Draft& d, Value x, int64_t first = 0, int64_t end = kToTheEnd);
Value sizeOf(Draft& d, Value x, int64_t axis);
/// An element of a list, as a list.
Value entryOf(Draft& d, Value list, int64_t index);

/// A 0 in the shape is a size.
Value reshape(Draft& d, Value x, Value shape);
Value unsqueeze(Draft& d, Value x, const Shape& axes);
Value squeeze(Draft& d, Value x, const Shape& axes);
Value transpose(Draft& d, Value x, const Shape& permutation);
Value swapAxes(Draft& d, Value x, int64_t a, int64_t b);
Value slice(Draft& d, Value x, int64_t axis, Value begin, Value end, int64_t step = 1);
Value slice(Draft& d, Value x, int64_t axis, int64_t begin, int64_t end, int64_t step = 1);
/// Drops the axis.
Value pick(Draft& d, Value x, int64_t axis, Value index);
Value concat(Draft& d, const Values& parts, int64_t axis);
Value stack(Draft& d, Values parts, int64_t axis);
Value reversed(Draft& d, Value x, const Shape& axes);
Value filled(Draft& d, Value shape, Value scalar);

/// Each element's place in row-major order. Moving these about shows where elements are.
Value positionsOf(Draft& d, Value x);
/// `x` with `values`, broadcast, at those positions.
Value withValuesAt(Draft& d, Value x, Value positions, Value values, bool adds = false);

Value clip(Draft& d, Value x, double low, double high);
/// No axes stand for none.
Value reduce(Draft& d, std::string_view kind, Value x, const Shape& axes, bool keepsAxes);
/// By ReduceMax or ReduceMin: whether any or all are true.
Value reduceTruth(Draft& d, std::string_view kind, Value x, const Shape& axes, bool keepsAxes);
/// As Python has them.
Value floorDivide(Draft& d, Value a, Value b);
Value floorModulo(Draft& d, Value a, Value b);
Value arcTangent(Draft& d, Value y, Value x);
/// Also of truth values, which ONNX Runtime's Where does not take.
Value choose(Draft& d, Value condition, Value whenTrue, Value whenFalse);

}  // namespace irscope::phrases
