#pragma once

#include <QAbstractScrollArea>

#include "views/graph/paint/scene.h"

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

  /// Both are null until there is something to show.
  const ScenePtr& scene() const { return scene_; }
  const DiagramPtr& diagram() const { return diagram_; }
  const Emphasis& emphasis() const { return scene_->emphasis; }
  void setScene(ScenePtr scene);
  /// Rings it at once; what else follows from it comes with the next scene.
  void setSelected(NodeId node);
  const GraphBox* selectedBox() const { return diagram_ ? diagram_->boxOf(selected_) : nullptr; }

  const Camera& camera() const { return camera_; }
  void setCamera(Camera camera);
  QRectF visibleRect() const;
  QPointF toViewport(QPointF scenePoint) const;
  /// The selection if it is in sight, then the others in sight or near it, from the middle out.
  std::vector<uint32_t> boxesNearby() const;

  void zoomBy(double factor);
  void fit();
  /// Whether all of it can be read at once.
  bool isSmall() const;
  /// All of a small graph; the beginning of a large one, at a size that can be read.
  void showStart();
  /// Shows the start again, for its new size, unless the camera has moved since.
  void refitIfUnmoved();
  /// Moves only if it cannot be read where it is.
  void reveal(NodeId node);
  void reveal(const QRectF& rect);
  /// Centres on a point, or beside it if there is nothing to see there.
  void scrollTo(QPointF scenePoint);

 signals:
  /// `None` for the background. The node is of the diagram's stage.
  void nodePicked(irscope::NodeId node);
  /// By a double click or Enter.
  void boxOpened(const irscope::GraphBox& box);
  /// By a click on its sign or its title. An index into `Diagram::groups`.
  void groupToggled(int group);
  /// By a click on an arrow of its stepper.
  void groupStepped(int group, int step);
  /// By a gesture or a command, but not by `setCamera`.
  void cameraMoved();
  /// Whenever what is on screen changes.
  void viewChanged();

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
  void moveTo(Camera camera);
  void moveToStart();
  void panBy(QPointF pixels);
  void keepHold();
  void zoomAround(QPointF viewportPoint, double factor);
  double fittingZoom() const;
  void centreOn(QPointF scenePoint, double zoom);
  void paintOverview(QPainter& painter) const;
  void walk(QPointF direction);

  ScenePtr scene_;
  DiagramPtr diagram_;
  NodeId selected_ = NodeId::None;
  Camera camera_;
  std::optional<Camera> start_;
  QPointF lastMouse_;
  /// How far the mouse has moved since the press; empty while no button is down.
  std::optional<double> dragged_;
  /// The picture has changed under the mouse, so a second click is not meant for what is there now.
  bool clickToggled_ = false;
};

}  // namespace irscope
