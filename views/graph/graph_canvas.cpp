#include "views/graph/graph_canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

#include "views/common/strings.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/hit.h"
#include "views/graph/paint/diagram_painter.h"

namespace irscope {
namespace {

constexpr double kMaxZoom = 3;
constexpr double kReadableZoom = 0.85;
constexpr double kSmallestOpeningZoom = 0.8;
constexpr double kZoomStep = 1.25;
constexpr double kMargin = 24;
/// A press that moves less is a click.
constexpr double kClickSlack = 5;

/// Below this a box is a few pixels, and thousands may be in sight.
constexpr double kZoomForOverview = 0.07;
constexpr size_t kMaxNearby = 60;

}  // namespace

GraphCanvas::GraphCanvas() {
  setAccessibleName("Graph");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  viewport()->setMouseTracking(true);
  connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
    moveTo({{camera_.top.x(), static_cast<double>(verticalScrollBar()->sliderPosition())},
            camera_.zoom});
    keepHold();
  });
}

void GraphCanvas::setScene(ScenePtr scene) {
  scene_ = std::move(scene);
  diagram_ = scene_ ? scene_->diagram : nullptr;
  setSelected(scene_ ? scene_->emphasis.interest.selected : NodeId::None);
}

void GraphCanvas::setSelected(NodeId node) {
  selected_ = node;
  viewport()->update();
  emit viewChanged();
}

void GraphCanvas::setCamera(Camera camera) {
  if (!diagram_) return;
  // Some of the graph always stays within reach.
  const QRectF& bounds = diagram_->bounds;
  const QSizeF size = QSizeF(viewport()->size()) / camera.zoom;
  const double highest = bounds.top() - size.height() * 0.9;
  const double lowest = bounds.bottom() - size.height() * 0.1;
  camera.top = {std::clamp(camera.top.x(), bounds.left() - size.width() * 0.45,
                           bounds.right() + size.width() * 0.45),
                std::clamp(camera.top.y(), highest, lowest)};
  camera_ = camera;

  QScrollBar* bar = verticalScrollBar();
  const double first = bounds.top() - kMargin;
  bar->setRange(qRound(first), qRound(std::max(first, bounds.bottom() + kMargin - size.height())));
  bar->setPageStep(qRound(size.height()));
  bar->setValue(qRound(camera.top.y()));
  viewport()->update();
  emit viewChanged();
}

void GraphCanvas::moveTo(Camera camera) {
  setCamera(camera);
  emit cameraMoved();
}

QPointF GraphCanvas::toScene(QPointF viewportPoint) const {
  return camera_.top + (viewportPoint - QPointF(viewport()->width() / 2.0, 0)) / camera_.zoom;
}

QPointF GraphCanvas::toViewport(QPointF scenePoint) const {
  return (scenePoint - camera_.top) * camera_.zoom + QPointF(viewport()->width() / 2.0, 0);
}

QRectF GraphCanvas::visibleRect() const {
  return {toScene({0, 0}), QSizeF(viewport()->size()) / camera_.zoom};
}

std::vector<uint32_t> GraphCanvas::boxesNearby() const {
  if (!diagram_) return {};
  const QRectF visible = visibleRect();
  const double reach = std::clamp(visible.height(), 600.0, 4000.0);
  std::vector<uint32_t> boxes = diagram_->boxBands.meeting(
      {diagram_->bounds.left(), visible.center().y() - reach, diagram_->bounds.width(), 2 * reach});
  const size_t count = std::min(boxes.size(), kMaxNearby);
  std::ranges::partial_sort(boxes, boxes.begin() + count, {}, [&](uint32_t box) {
    return (diagram_->boxes[box].rect.center() - visible.center()).manhattanLength();
  });
  boxes.resize(count);
  if (const GraphBox* selected = selectedBox(); selected && visible.intersects(selected->rect))
    boxes.insert(boxes.begin(), diagram_->indexOfBox(*selected));
  return boxes;
}

void GraphCanvas::panBy(QPointF pixels) {
  moveTo({camera_.top - pixels / camera_.zoom, camera_.zoom});
}

/// A tall graph drifts sideways, and must not leave the view of one who scrolls down it.
void GraphCanvas::keepHold() {
  if (!diagram_ || camera_.zoom < kZoomForOverview) return;
  const QRectF visible = visibleRect();
  const QRectF middle = visible.adjusted(0, visible.height() / 4, 0, -visible.height() / 4);
  std::optional<double> shift;
  for (const uint32_t index : diagram_->boxBands.meeting(
           {diagram_->bounds.left(), middle.top(), diagram_->bounds.width(), middle.height()})) {
    const double x = diagram_->boxes[index].rect.center().x();
    if (x > visible.left() && x < visible.right()) return;
    if (!shift || std::abs(x - camera_.top.x()) < std::abs(*shift)) shift = x - camera_.top.x();
  }
  if (shift) moveTo({camera_.top + QPointF(*shift, 0), camera_.zoom});
}

void GraphCanvas::scrollTo(QPointF scenePoint) {
  centreOn(scenePoint, camera_.zoom);
  keepHold();
}

double GraphCanvas::fittingZoom() const {
  const QSizeF room = QSizeF(viewport()->size()).shrunkBy({kMargin, kMargin, kMargin, kMargin});
  const QSizeF needed = diagram_->bounds.size().expandedTo({1, 1});
  return std::clamp(std::min(room.width() / needed.width(), room.height() / needed.height()), 1e-6,
                    1.0);
}

void GraphCanvas::zoomAround(QPointF viewportPoint, double factor) {
  if (!diagram_) return;
  const double zoom = std::clamp(camera_.zoom * factor, std::min(fittingZoom(), 0.25), kMaxZoom);
  const QPointF fixed = toScene(viewportPoint);
  moveTo({fixed + (camera_.top - fixed) * camera_.zoom / zoom, zoom});
}

void GraphCanvas::zoomBy(double factor) {
  const GraphBox* box = selectedBox();
  const bool inSight = box && visibleRect().contains(box->rect.center());
  zoomAround(inSight ? toViewport(box->rect.center()) : QRectF(viewport()->rect()).center(),
             factor);
}

void GraphCanvas::centreOn(QPointF scenePoint, double zoom) {
  moveTo({scenePoint - QPointF(0, viewport()->height() / zoom / 2), zoom});
}

void GraphCanvas::fit() {
  if (diagram_) centreOn(diagram_->bounds.center(), fittingZoom());
}

bool GraphCanvas::isSmall() const { return !diagram_ || fittingZoom() >= 0.75; }

void GraphCanvas::showStart() {
  moveToStart();
  start_ = camera_;
}

void GraphCanvas::refitIfUnmoved() {
  if (start_ && start_->top == camera_.top && start_->zoom == camera_.zoom) showStart();
}

void GraphCanvas::moveToStart() {
  if (isSmall()) return fit();
  const QRectF& bounds = diagram_->bounds;
  const auto opening =
      diagram_->boxBands.meeting({bounds.topLeft(), QSizeF(bounds.width(), viewport()->height())});
  if (opening.empty()) return fit();
  const GraphBox* first = &diagram_->boxes[std::ranges::min(opening, {}, [&](uint32_t box) {
    return std::pair(qRound(diagram_->boxes[box].rect.center().y()), box);
  })];
  QRectF rows;
  double middle = 0;
  for (const uint32_t box : opening) {
    rows |= diagram_->boxes[box].rect;
    middle += diagram_->boxes[box].rect.center().x() / static_cast<double>(opening.size());
  }
  // Of an outline that nearly fits, as much as can be read.
  const double largest = fittingZoom() > kSmallestOpeningZoom / 2 ? kSmallestOpeningZoom : 1;
  const double zoom =
      std::clamp((viewport()->width() - kMargin) / rows.width(), kSmallestOpeningZoom, largest);
  // Centred on the first rows, as long as the first box stays well in sight.
  const double slack =
      std::max((viewport()->width() / zoom - first->rect.width()) / 2 - kMargin, 0.0);
  const double x = first->rect.center().x();
  const bool fits = rows.width() * zoom < viewport()->width();
  moveTo({{std::clamp(fits ? rows.center().x() : middle, x - slack, x + slack),
           bounds.top() - kMargin},
          zoom});
}

void GraphCanvas::reveal(NodeId node) {
  const GraphBox* box = diagram_ ? diagram_->boxOf(node) : nullptr;
  if (!box) return;
  QRectF rect = box->rect;
  const auto line = std::ranges::find(box->lines, node, &BoxLine::node);
  if (line != box->lines.end()) rect = BoxStyle::lineRect(*box, line - box->lines.begin());
  reveal(rect);
}

void GraphCanvas::reveal(const QRectF& rect) {
  const bool readable = camera_.zoom >= 0.35;
  const QRectF visible = visibleRect();
  if (readable && visible.contains(rect.adjusted(0, -8, 0, kMargin))) return;
  // Of what is wider than the view, the start says most.
  const double overhang = std::max(rect.width() + kMargin - visible.width(), 0.0) / 2;
  centreOn(rect.center() - QPointF(overhang, 0), readable ? camera_.zoom : kReadableZoom);
}

void GraphCanvas::walk(QPointF direction) {
  const GraphBox* from = selectedBox();
  if (!from) return panBy(-direction * 60);
  if (const GraphBox* next = neighbourOf(*diagram_, *from, direction)) emit nodePicked(next->node);
}

void GraphCanvas::paintEvent(QPaintEvent*) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), theme().canvas);
  if (!diagram_ || diagram_->boxes.empty()) {
    painter.setPen(theme().muted);
    painter.drawText(viewport()->rect(), Qt::AlignCenter,
                     diagram_ ? "No ops to draw here." : "Laying out the graph…");
    return;
  }
  if (camera_.zoom < kZoomForOverview) return paintOverview(painter);
  painter.translate(toViewport({0, 0}));
  painter.scale(camera_.zoom, camera_.zoom);
  paintDiagram(painter, {*diagram_, emphasis(), theme(), selected_}, visibleRect(), camera_.zoom);
}

void GraphCanvas::paintOverview(QPainter& painter) const {
  const auto onScreen = [&](const QRectF& rect) {
    return QRectF(toViewport(rect.topLeft()), toViewport(rect.bottomRight()));
  };
  const QRect covered =
      (onScreen(diagram_->bounds).adjusted(-2, -2, 2, 2) & viewport()->rect()).toRect();
  const QRectF area(toScene(covered.topLeft()), QSizeF(covered.size()) / camera_.zoom);
  painter.drawImage(covered, scene_->overview.render(area, covered.size() * devicePixelRatioF()));
  if (const GraphBox* box = selectedBox()) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().accent, 2));
    painter.drawRoundedRect(onScreen(box->rect).adjusted(-4, -4, 4, 4), 4, 4);
  }
}

void GraphCanvas::resizeEvent(QResizeEvent*) { setCamera(camera_); }

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
  if (!diagram_) return event->ignore();
  if (event->button() == Qt::RightButton) {
    // The menu that follows is about what is under the mouse.
    const NodeId node = hitAt(*diagram_, toScene(event->position()), camera_.zoom).node;
    if (node != NodeId::None) emit nodePicked(node);
    return;
  }
  if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)
    return event->ignore();
  lastMouse_ = event->position();
  dragged_ = 0;
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
  if (!diagram_) return;
  if (!dragged_) {
    const Hit hit = hitAt(*diagram_, toScene(event->position()), camera_.zoom);
    viewport()->setCursor(hit.box || hit.link ? Qt::PointingHandCursor : Qt::ArrowCursor);
    return;
  }
  const QPointF step = event->position() - std::exchange(lastMouse_, event->position());
  *dragged_ += step.manhattanLength();
  if (*dragged_ < kClickSlack) return;
  viewport()->setCursor(Qt::ClosedHandCursor);
  panBy(step);
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
  const auto dragged = std::exchange(dragged_, std::nullopt);
  viewport()->unsetCursor();
  if (!diagram_ || !dragged || *dragged >= kClickSlack || event->button() != Qt::LeftButton) return;
  const Hit hit = hitAt(*diagram_, toScene(event->position()), camera_.zoom);
  clickToggled_ = hit.toggle.has_value();
  if (hit.step != 0) return emit groupStepped(*hit.toggle, hit.step);
  if (hit.toggle) return emit groupToggled(*hit.toggle);
  emit nodePicked(hit.node);
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  if (!diagram_ || event->button() != Qt::LeftButton) return;
  const Hit hit = hitAt(*diagram_, toScene(event->position()), camera_.zoom);
  // Quick clicks on an arrow are so many steps.
  if (hit.step != 0) return mousePressEvent(event);
  if (clickToggled_) return;
  if (hit.box) emit boxOpened(*hit.box);
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
  if (event->modifiers().testFlag(Qt::ControlModifier))
    return zoomAround(event->position(), std::pow(kZoomStep, event->angleDelta().y() / 120.0));
  const QPointF pixels = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
  if (event->modifiers().testFlag(Qt::ShiftModifier)) return panBy(pixels.transposed());
  panBy(pixels);
  if (pixels.x() == 0) keepHold();
}

void GraphCanvas::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Up:
      return walk({0, -1});
    case Qt::Key_Down:
      return walk({0, 1});
    case Qt::Key_Left:
      return walk({-1, 0});
    case Qt::Key_Right:
      return walk({1, 0});
    case Qt::Key_Home:
      return showStart();
    case Qt::Key_Escape:
      return emit nodePicked(NodeId::None);
    case Qt::Key_Return:
    case Qt::Key_Enter:
      if (const GraphBox* box = selectedBox()) emit boxOpened(*box);
      return;
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

bool GraphCanvas::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::ToolTip && diagram_) {
    const auto* help = static_cast<QHelpEvent*>(event);
    const Hit hit = hitAt(*diagram_, toScene(help->pos()), camera_.zoom);
    QToolTip::showText(help->globalPos(), plainTooltip(tooltipFor(*diagram_, hit)), this);
    return true;
  }
  if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture)
      zoomAround(gesture->position(), 1 + gesture->value());
    return true;
  }
  return QAbstractScrollArea::viewportEvent(event);
}

}  // namespace irscope
