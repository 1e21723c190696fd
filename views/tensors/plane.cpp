#include "views/tensors/plane.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "views/common/theme.h"

namespace irscope {
namespace {

constexpr std::array<QRgb, 9> kViridis{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                       0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr std::array<QRgb, 9> kBlueToRed{0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7,
                                         0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b};
constexpr QRgb kNotFinite = 0xffff00ff;

/// The first and the last index that pixel `at` of `pixels` covers.
std::pair<int64_t, int64_t> covered(int64_t at, int64_t pixels, int64_t extent) {
  return {at * extent / pixels, (at + 1) * extent / pixels};
}

}  // namespace

int64_t planeCount(const Shape& shape) {
  return shape.size() <= 2 ? 1 : elementCount(Shape(shape.begin(), shape.end() - 2));
}

Plane planeOf(const Tensor& tensor, int64_t index) {
  const Shape& shape = tensor.shape();
  if (!tensor || !isNumeric(tensor.dtype()) || tensor.size() == 0 || index >= planeCount(shape))
    return {};
  Plane plane{shape.empty() ? 1 : shape.back(), shape.size() < 2 ? 1 : shape[shape.size() - 2]};
  const int64_t size = plane.width * plane.height;
  plane.values.reserve(size);
  for (int64_t at = 0; at < size; ++at) plane.values.push_back(tensor.at(index * size + at));
  return plane;
}

Plane difference(const Plane& a, const Plane& b) {
  if (a.width != b.width || a.height != b.height) return {};
  Plane result = a;
  std::ranges::transform(a.values, b.values, result.values.begin(), [](double x, double y) {
    const bool same = x == y || (std::isnan(x) && std::isnan(y));
    return same ? 0.0 : x - y;
  });
  return result;
}

ColourScale ColourScale::spanning(const Plane& a, const Plane& b) {
  ColourScale scale{INFINITY, -INFINITY};
  for (const Plane* plane : {&a, &b})
    for (const double value : plane->values)
      if (std::isfinite(value)) scale = {std::min(scale.low, value), std::max(scale.high, value)};
  return scale.low <= scale.high ? scale : ColourScale{};
}

ColourScale ColourScale::aroundZero(const Plane& plane) {
  const ColourScale range = spanning(plane, {});
  const double reach = std::max(std::abs(range.low), std::abs(range.high));
  return {0 - reach, reach, true};
}

QRgb ColourScale::colourOf(double value) const {
  if (!std::isfinite(value)) return kNotFinite;
  // Halved, so that the span of two huge values cannot overflow.
  return colourAt(high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);
}

QRgb ColourScale::colourAt(double position) const {
  const auto& stops = diverging ? kBlueToRed : kViridis;
  const double at = (position > 0 ? std::min(position, 1.0) : 0.0) * (stops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(at), stops.size() - 2);
  return mix(stops.at(below), stops.at(below + 1), at - static_cast<double>(below)).rgb();
}

QImage imageOf(const Plane& plane, const ColourScale& scale, QSize limit) {
  QImage image(static_cast<int>(std::min<int64_t>(plane.width, limit.width())),
               static_cast<int>(std::min<int64_t>(plane.height, limit.height())),
               QImage::Format_RGB32);
  for (int y = 0; y < image.height(); ++y) {
    const auto [top, bottom] = covered(y, image.height(), plane.height);
    for (int x = 0; x < image.width(); ++x) {
      const auto [left, right] = covered(x, image.width(), plane.width);
      double strongest = 0;
      for (int64_t row = top; row < bottom; ++row)
        for (int64_t column = left; column < right; ++column) {
          const double value = plane.values[row * plane.width + column];
          if (std::isnan(value) || std::abs(value) > std::abs(strongest)) strongest = value;
        }
      image.setPixel(x, y, scale.colourOf(strongest));
    }
  }
  return image;
}

}  // namespace irscope
