#pragma once

#include "views/tensors/tensor_page.h"

namespace irscope {

/// One plane of A and of B on a shared scale, and their difference. They zoom and pan together.
class HeatMaps : public TensorPage {
 public:
  using Maps = std::vector<PlaneComparison::Part>;

  HeatMaps();

  void present(const TensorScene& scene, Job& job) override;
  /// Null until there is something to show.
  const Maps* maps() const { return maps_.get(); }
  QRect imageRect(size_t index) const;
  /// The share of each plane that is in sight, within the unit square.
  const QRectF& view() const { return view_; }

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  /// Where a point lies in the unit square of the map that it is over.
  std::optional<QPointF> unitPointAt(QPointF position) const;
  /// The rectangle on screen of some of a map's elements.
  QRectF rectOf(size_t index, const Area& area) const;
  Area areaInSight(const Plane& plane) const;
  void setView(QRectF view);
  void zoomBy(double factor, QPointF about);
  void setProbe(std::optional<QPointF> unitPoint);
  void paintMap(QPainter& painter, size_t index);
  void paintNumbers(QPainter& painter, size_t index) const;

  std::shared_ptr<const Maps> maps_;
  Slicing slicing_;
  /// Of what is in sight, at the size at which it is shown; empty until then.
  std::vector<QImage> images_;
  QRectF view_{0, 0, 1, 1};
  QPointF dragged_;
  /// The column and the row under the mouse.
  std::optional<Area> probe_;
};

}  // namespace irscope
