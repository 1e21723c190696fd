#include "core/runtime/picture/plane.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/ops/indexing.h"

namespace irscope {
namespace {

bool areComparable(const Tensor& a, const Tensor& b) {
  return isNumeric(a.dtype()) && isNumeric(b.dtype()) && a.shape() == b.shape();
}

}  // namespace

Slicing Slicing::usualFor(const Shape& shape) {
  Slicing slicing{.index = Shape(shape.size())};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] <= 1) continue;
    slicing.rows = slicing.columns;
    slicing.columns = axis;
  }
  return slicing;
}

std::optional<size_t> Slicing::channelAxis(const Shape& shape) const {
  std::optional<size_t> found;
  for (size_t axis = 0; axis < shape.size() && found != 1; ++axis) {
    if (shape[axis] > 1 && !shows(axis)) found = axis;
  }
  return found;
}

Shape Slicing::indexAt(int64_t row, int64_t column) const {
  Shape whole = index;
  if (rows) whole[*rows] = row;
  if (columns) whole[*columns] = column;
  return whole;
}

Plane planeOf(const Tensor& tensor, const Slicing& slicing) {
  const Shape& shape = tensor.shape();
  if (!isNumeric(tensor.dtype()) || tensor.size() == 0 || shape.size() != slicing.index.size()) {
    return {};
  }
  const Shape strides = stridesOf(shape);
  const Shape corner = slicing.indexAt(0, 0);
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (corner[axis] >= shape[axis]) return {};
    offset += corner[axis] * strides[axis];
  }
  const auto along = [](const Shape& numbers, std::optional<size_t> axis) {
    return axis ? numbers[*axis] : 1;
  };
  const Shape size{along(shape, slicing.rows), along(shape, slicing.columns)};
  const Shape steps{along(strides, slicing.rows), along(strides, slicing.columns)};
  return {size[1], size[0], stridedCopy(tensor, size, steps, offset).toDoubles()};
}

double differenceOf(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : a - b;
}

Plane difference(const Plane& a, const Plane& b) {
  if (a.width != b.width || a.height != b.height) return {};
  Plane result = a;
  std::ranges::transform(a.values, b.values, result.values.begin(), differenceOf);
  return result;
}

Tensor difference(const Tensor& a, const Tensor& b) {
  if (!areComparable(a, b)) return {};
  const auto isWide = [](DType dtype) { return bitWidth(dtype) >= 32 && dtype != DType::F32; };
  if (isWide(a.dtype()) || isWide(b.dtype())) {
    std::vector<double> values = a.toDoubles();
    std::ranges::transform(values, b.toDoubles(), values.begin(), differenceOf);
    return Tensor::fromDoubles(DType::F64, a.shape(), values);
  }
  const Tensor x = a.castTo(DType::F32);
  const Tensor y = b.castTo(DType::F32);
  Tensor result(DType::F32, a.shape());
  std::ranges::transform(x.as<float>(), y.as<float>(), result.mutableAs<float>().begin(),
                         [](float p, float q) { return static_cast<float>(differenceOf(p, q)); });
  return result;
}

Slicing slicingAtWorst(const Tensor& a, const Tensor& b, std::optional<int64_t> channel) {
  const Shape& shape = (a ? a : b).shape();
  Slicing slicing = Slicing::usualFor(shape);
  if (!areComparable(a, b) || a.size() == 0 || !slicing.channelAxis(shape)) return slicing;
  const Shape strides = stridesOf(shape);
  if (slicing.shows(1)) channel.reset();
  if (channel) slicing.index[1] = *channel;
  double worst = 0;
  for (int64_t at = 0; at < a.size(); ++at) {
    if (channel && at / strides[1] % shape[1] != *channel) continue;
    const double error = std::abs(differenceOf(a.at(at), b.at(at)));
    if (error <= worst) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      slicing.index[axis] = at / strides[axis] % shape[axis];
    }
    if (std::isnan(error)) break;
    worst = error;
  }
  return slicing;
}

}  // namespace irscope
