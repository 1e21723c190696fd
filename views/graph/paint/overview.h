#pragma once

#include <QImage>

#include "views/graph/paint/picture.h"

namespace irscope {

/// A diagram from so far that its boxes are specks. It writes the pixels itself, from tables made
/// once, and so shows 100,000 boxes within a frame.
class Overview {
 public:
  explicit Overview(const Picture& picture);

  /// The part `area` of the scene, stretched to `size` pixels, on the canvas's colour.
  QImage render(const QRectF& area, QSize size) const;

  struct Speck {
    float left = 0;
    float right = 0;
    double top = 0;
    double bottom = 0;
    QRgb colour = 0;
  };

  /// The boxes that are marked, found or origins, in the colour that says so; the weightiest last.
  const std::vector<Speck>& landmarks() const { return landmarks_; }

 private:
  /// Each is sorted from the top down.
  std::vector<Speck> hulls_;
  std::vector<Speck> threads_;
  std::vector<Speck> boxes_;
  std::vector<Speck> landmarks_;
  /// The tallest of them all.
  double reach_ = 0;
  QRgb background_;
};

}  // namespace irscope
