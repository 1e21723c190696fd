#pragma once

#include <QImage>
#include <QWidget>

#include "views/graph/paint/scene.h"

namespace irscope {

class GraphCanvas;

/// The whole graph in a strip beside the canvas, which serves as its scroll bar. Graphs are tall,
/// so it is squeezed more in height than in width.
class Minimap : public QWidget {
 public:
  explicit Minimap(GraphCanvas& canvas);

  QPointF fromScene(QPointF point) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  /// Where the graph's bounds are in the strip.
  QRectF frame() const;
  void redraw();

  GraphCanvas& canvas_;
  QImage image_;
  /// What `image_` shows.
  std::weak_ptr<const Scene> drawn_;
};

/// The legend of what the canvas shows, in a strip below it.
class LegendBar : public QWidget {
 public:
  explicit LegendBar(const GraphCanvas& canvas);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  const GraphCanvas& canvas_;
  std::weak_ptr<const Scene> drawn_;
};

}  // namespace irscope
