#pragma once

#include <QWidget>

#include <array>
#include <optional>

#include "views/tensors/plane.h"

namespace irscope {

/// One plane of A and of B on a shared scale, and their difference, each with its colour bar.
class HeatMaps : public QWidget {
 public:
  struct Map {
    QString title;
    Plane plane;
    ColourScale scale;
  };

  using Maps = std::array<Map, 3>;

  /// Any thread may call.
  static std::shared_ptr<const Maps> mapsOf(const Tensor& a, const Tensor& b, int64_t plane);

  HeatMaps();

  /// Null while there is a message.
  const Maps* maps() const { return maps_.get(); }
  void setMaps(std::shared_ptr<const Maps> maps);
  void setMessage(const QString& message);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QRect imageRect(size_t index) const;
  void paintMap(QPainter& painter, size_t index);

  std::shared_ptr<const Maps> maps_;
  /// At the size at which they are shown; null until then.
  std::array<QImage, 3> images_;
  QString message_;
  /// The element under the mouse, whose values the titles then give.
  std::optional<QPoint> probe_;
};

}  // namespace irscope
