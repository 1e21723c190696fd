#pragma once

#include "core/runtime/formats/image.h"
#include "core/runtime/picture/plane.h"

namespace irscope {

enum class ColourMap : uint8_t {
  Viridis,
  Grey,
  Diverging,  ///< blue through white to red, with zero in the middle
};

/// Colours that no map has.
inline constexpr uint32_t kNanColour = 0xffff00ff;
inline constexpr uint32_t kInfinityColour = 0xff00ffff;

struct ColourScale {
  double low = 0;
  double high = 0;
  ColourMap map = ColourMap::Viridis;

  /// Over the finite values of both.
  static ColourScale spanning(std::span<const double> a, std::span<const double> b, ColourMap map);

  uint32_t colourOf(double value) const;
  /// From 0 at `low` to 1 at `high`.
  uint32_t colourAt(double position) const;
};

/// A rectangle of a plane's elements.
struct Area {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
};

/// A pixel an element, but no more than `maxWidth` by `maxHeight`. Where values share a pixel, the
/// one of greatest magnitude shows, so that a single wrong element is never lost.
Image imageOf(const Plane& plane, const ColourScale& scale, int64_t maxWidth, int64_t maxHeight,
              std::optional<Area> area = {});

/// A plane of A and of B on a shared scale, and their difference.
struct PlaneComparison {
  struct Part {
    std::string title;
    Plane plane;
    ColourScale scale;
  };

  /// Only those that there is something to show of.
  std::vector<Part> parts;
};

/// Either tensor may be empty.
PlaneComparison comparePlanes(const Tensor& a, const Tensor& b, const Slicing& slicing,
                              ColourMap map = ColourMap::Viridis);

}  // namespace irscope
