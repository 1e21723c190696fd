#pragma once

#include <QAbstractScrollArea>

#include "views/graph/diagram_painter.h"

namespace irscope {

/// Shows a diagram, which the user pans, zooms and points at.
class GraphCanvas : public QAbstractScrollArea {
  Q_OBJECT

 public:
  struct Camera {
    /// The scene point at the middle of the viewport's top edge, which a resize leaves in place.
    QPointF top;
    double zoom = 1;
  };

  GraphCanvas();

  const DiagramPtr& diagram() const { return diagram_; }
  void setDiagram(DiagramPtr diagram);
  const Emphasis& emphasis() const { return emphasis_; }
  void setEmphasis(Emphasis emphasis);

  const Camera& camera() const { return camera_; }
  void setCamera(Camera camera);
  QRectF visibleRect() const;
  QPointF toViewport(QPointF scenePoint) const;

  void zoomBy(double factor);
  void fit();
  /// All of a small graph; the beginning of a large one, at a size that can be read.
  void showStart();
  /// Moves only if the node cannot be read where it is.
  void reveal(NodeId node);

 signals:
  /// `None` for the background. The node is of the diagram's stage.
  void nodePicked(irscope::NodeId node);
  /// By a double click or Enter.
  void boxOpened(const irscope::GraphBox& box);
  /// By a gesture or a command, but not by `setCamera`.
  void cameraMoved();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  QPointF toScene(QPointF viewportPoint) const;
  const GraphBox* boxAt(QPointF viewportPoint) const;
  void panBy(QPointF pixels);
  void zoomAround(QPointF viewportPoint, double factor);
  double fittingZoom() const;
  void centreOn(QPointF scenePoint, double zoom);
  void pick(QPointF viewportPoint);
  void walk(QPointF direction);

  DiagramPtr diagram_;
  Emphasis emphasis_;
  Camera camera_;
  QPointF lastMouse_;
  /// How far the mouse has moved since the press; empty while no button is down.
  std::optional<double> dragged_;
};

}  // namespace irscope
