#pragma once

#include <QBrush>

#include "views/graph/paint/picture.h"

class QPainter;

namespace irscope {

/// Explains the colours and marks that occur in one picture, and no others.
class Legend {
 public:
  static constexpr int kRowHeight = 20;

  Legend() = default;
  explicit Legend(const Picture& picture);

  /// How many rows it takes.
  int rowsFor(double width) const;
  /// As many rows as fit, the weightiest entries first.
  void paint(QPainter& painter, const QRectF& area, const Theme& theme) const;
  QStringList texts() const;

 private:
  enum class Swatch : uint8_t { Box, Ring, Line, Badge, Letters, Ramp };
  struct Entry {
    Swatch swatch = Swatch::Box;
    QColor colour;
    QString text;
    /// In a badge, as the letters, or before the ramp.
    QString sign;

    double swatchWidth() const;
    double width() const;
  };

  void addStates(const Picture& picture);
  void addMarks(const Picture& picture);
  void addColours(const Picture& picture);
  /// Where each entry starts.
  std::vector<QPointF> flow(double width) const;
  void paintSwatch(QPainter& painter, const Entry& entry, const QRectF& rect,
                   const Theme& theme) const;

  std::vector<Entry> entries_;
  QGradientStops ramp_;
};

}  // namespace irscope
