#include "core/runtime/picture/colours.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope {
namespace {

constexpr std::array<uint32_t, 9> kViridis{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                           0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr std::array<uint32_t, 9> kBlueToRed{0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7,
                                             0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b};
constexpr std::array<uint32_t, 2> kGrey{0x000000, 0xffffff};

std::span<const uint32_t> stopsOf(ColourMap map) {
  if (map == ColourMap::Grey) return kGrey;
  return map == ColourMap::Viridis ? kViridis : kBlueToRed;
}

}  // namespace

ColourScale ColourScale::spanning(std::span<const double> a, std::span<const double> b,
                                  ColourMap map) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const std::span<const double> values : {a, b}) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {.map = map};
  if (map != ColourMap::Diverging) return {low, high, map};
  const double reach = std::max(std::abs(low), std::abs(high));
  return {0 - reach, reach, map};
}

uint32_t ColourScale::colourOf(double value) const {
  if (!std::isfinite(value)) return std::isnan(value) ? kNanColour : kInfinityColour;
  // Halved, so that the span of two huge values cannot overflow.
  return colourAt(high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5);
}

uint32_t ColourScale::colourAt(double position) const {
  const std::span<const uint32_t> stops = stopsOf(map);
  const double at = (position > 0 ? std::min(position, 1.0) : 0.0) * (stops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(at), stops.size() - 2);
  uint32_t colour = 0xff000000;
  for (const int shift : {0, 8, 16}) {
    const double from = stops[below] >> shift & 255;
    const double to = stops[below + 1] >> shift & 255;
    colour |= static_cast<uint32_t>(std::lround(from + (to - from) * (at - below))) << shift;
  }
  return colour;
}

Image imageOf(const Plane& plane, const ColourScale& scale, int64_t maxWidth, int64_t maxHeight,
              std::optional<Area> area) {
  const auto [left, top, width, height] = area.value_or(Area{0, 0, plane.width, plane.height});
  Image image{std::min(width, maxWidth), std::min(height, maxHeight)};
  image.pixels.reserve(image.width * image.height);
  for (int64_t y = 0; y < image.height; ++y) {
    for (int64_t x = 0; x < image.width; ++x) {
      double strongest = 0;
      for (int64_t row = y * height / image.height; row < (y + 1) * height / image.height; ++row) {
        const int64_t end = (x + 1) * width / image.width;
        for (int64_t column = x * width / image.width; column < end; ++column) {
          const double value = plane.at(top + row, left + column);
          if (std::isnan(value) || std::abs(value) > std::abs(strongest)) strongest = value;
        }
      }
      image.pixels.push_back(scale.colourOf(strongest));
    }
  }
  return image;
}

PlaneComparison comparePlanes(const Tensor& a, const Tensor& b, const Slicing& slicing,
                              ColourMap map) {
  Plane ours = planeOf(a, slicing);
  Plane theirs = planeOf(b, slicing);
  Plane delta = difference(ours, theirs);
  const auto shared = ColourScale::spanning(ours.values, theirs.values, map);
  const auto aroundZero = ColourScale::spanning(delta.values, {}, ColourMap::Diverging);
  PlaneComparison comparison;
  if (!ours.isEmpty()) comparison.parts.push_back({"A", std::move(ours), shared});
  if (!theirs.isEmpty()) comparison.parts.push_back({"B", std::move(theirs), shared});
  if (!delta.isEmpty()) comparison.parts.push_back({"A − B", std::move(delta), aroundZero});
  return comparison;
}

}  // namespace irscope
