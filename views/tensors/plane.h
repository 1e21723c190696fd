#pragma once

#include <QImage>

#include <vector>

#include "core/compiler/ir/tensor.h"

namespace irscope {

/// A two-dimensional slice of a tensor.
struct Plane {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<double> values;
};

/// A tensor's last two axes form its planes; for NCHW with N = 1, plane i is channel i.
int64_t planeCount(const Shape& shape);
Plane planeOf(const Tensor& tensor, int64_t index);
/// Empty if their sizes differ.
Plane difference(const Plane& a, const Plane& b);

struct ColourScale {
  double low = 0;
  double high = 0;
  /// Blue through white to red, with zero in the middle; else viridis.
  bool diverging = false;

  /// Over the finite values of both.
  static ColourScale spanning(const Plane& a, const Plane& b);
  static ColourScale aroundZero(const Plane& plane);

  /// NaN and infinities get a colour that neither map has.
  QRgb colourOf(double value) const;
  /// From 0 at `low` to 1 at `high`.
  QRgb colourAt(double position) const;
};

/// No larger than `limit`. Where values share a pixel, the one of greatest magnitude shows, so that
/// a single wrong element is never lost.
QImage imageOf(const Plane& plane, const ColourScale& scale, QSize limit);

}  // namespace irscope
