#include "views/graph/graph_canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

#include "views/common/strings.h"
#include "views/graph/arrange.h"

namespace irscope {
namespace {

constexpr double kMaxZoom = 3;
constexpr double kReadableZoom = 0.85;
constexpr double kZoomStep = 1.25;
constexpr double kMargin = 24;
/// A press that moves less is a click.
constexpr double kClickSlack = 5;

QString tooltipFor(const Diagram& diagram, const GraphBox& box) {
  if (box.kind == BoxKind::Block) return "Double-click for the data flow of this block";
  const bool removed = box.mark == Mark::Removed;
  const Snapshot& snapshot = *diagram.snapshot;
  const Node* node = (removed ? *snapshot.changes->base.module : snapshot.module()).find(box.node);
  if (!node) return {};
  std::string text = describe(*node);
  for (const Result& result : node->results)
    if (result.type.isTyped()) text += cat('\n', result.type.toString());
  if (removed) text += "\nRemoved. Double-click to see it in the stage that still has it.";
  if (box.inside) text += "\nDouble-click to enter.";
  if (box.kind == BoxKind::Stub) text += "\nClick to go there.";
  return qstr(text);
}

}  // namespace

GraphCanvas::GraphCanvas() {
  setAccessibleName("Graph");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  viewport()->setMouseTracking(true);
  connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
    const auto y = static_cast<double>(verticalScrollBar()->sliderPosition());
    setCamera({{camera_.top.x(), y}, camera_.zoom});
    // A tall graph drifts sideways: keep hold of it.
    if (!diagram_ || diagram_->boxes.empty()) return;
    const QRectF visible = visibleRect();
    const auto inSight = [&](const GraphBox& box) { return visible.intersects(box.rect); };
    if (std::ranges::any_of(diagram_->boxes, inSight)) return;
    const auto nearest = std::ranges::min_element(diagram_->boxes, {}, [&](const GraphBox& box) {
      return std::abs(box.rect.center().y() - visible.center().y());
    });
    setCamera({{nearest->rect.center().x(), y}, camera_.zoom});
  });
}

void GraphCanvas::setDiagram(DiagramPtr diagram) {
  diagram_ = std::move(diagram);
  viewport()->update();
}

void GraphCanvas::setEmphasis(Emphasis emphasis) {
  emphasis_ = std::move(emphasis);
  viewport()->update();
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

void GraphCanvas::panBy(QPointF pixels) {
  setCamera({camera_.top - pixels / camera_.zoom, camera_.zoom});
  emit cameraMoved();
}

double GraphCanvas::fittingZoom() const {
  const QSizeF room = QSizeF(viewport()->size()).shrunkBy({kMargin, kMargin, kMargin, kMargin});
  const QSizeF needed = diagram_->bounds.size().expandedTo({1, 1});
  return std::clamp(std::min(room.width() / needed.width(), room.height() / needed.height()), 1e-5,
                    1.0);
}

void GraphCanvas::zoomAround(QPointF viewportPoint, double factor) {
  if (!diagram_) return;
  const double zoom = std::clamp(camera_.zoom * factor, std::min(fittingZoom(), 0.25), kMaxZoom);
  const QPointF fixed = toScene(viewportPoint);
  setCamera({fixed + (camera_.top - fixed) * camera_.zoom / zoom, zoom});
  emit cameraMoved();
}

void GraphCanvas::zoomBy(double factor) {
  const GraphBox* box = diagram_ ? diagram_->boxOf(emphasis_.selected) : nullptr;
  const bool inSight = box && visibleRect().contains(box->rect.center());
  zoomAround(inSight ? toViewport(box->rect.center()) : QRectF(viewport()->rect()).center(),
             factor);
}

void GraphCanvas::centreOn(QPointF scenePoint, double zoom) {
  setCamera({scenePoint - QPointF(0, viewport()->height() / zoom / 2), zoom});
  emit cameraMoved();
}

void GraphCanvas::fit() {
  if (diagram_) centreOn(diagram_->bounds.center(), fittingZoom());
}

void GraphCanvas::showStart() {
  if (!diagram_ || diagram_->boxes.empty() || fittingZoom() >= 0.7) return fit();
  const auto first = std::ranges::min_element(
      diagram_->boxes, {}, [](const GraphBox& box) { return box.rect.center().y(); });
  QRectF rows;
  for (const GraphBox& box : diagram_->boxes)
    if (box.rect.top() < first->rect.top() + viewport()->height()) rows |= box.rect;
  const double zoom =
      std::clamp((viewport()->width() - kMargin) / rows.width(), kReadableZoom, 1.0);
  // Centred on the first rows, as long as the first box stays well in sight.
  const double slack =
      std::max((viewport()->width() / zoom - first->rect.width()) / 2 - kMargin, 0.0);
  const double x = first->rect.center().x();
  const bool fits = rows.width() * zoom < viewport()->width() * 1.5;
  setCamera({{fits ? std::clamp(rows.center().x(), x - slack, x + slack) : x,
              first->rect.top() - kMargin},
             zoom});
}

void GraphCanvas::reveal(NodeId node) {
  const GraphBox* box = diagram_ ? diagram_->boxOf(node) : nullptr;
  if (!box) return;
  QRectF rect = box->rect;
  const auto line = std::ranges::find(box->lines, node, &BoxLine::node);
  if (line != box->lines.end()) rect = BoxStyle::lineRect(*box, line - box->lines.begin());
  const bool readable = camera_.zoom >= 0.35;
  if (readable && visibleRect().contains(rect.adjusted(0, -8, 0, kMargin))) return;
  centreOn(rect.center(), readable ? camera_.zoom : kReadableZoom);
}

const GraphBox* GraphCanvas::boxAt(QPointF viewportPoint) const {
  if (!diagram_) return nullptr;
  const QPointF point = toScene(viewportPoint);
  const double slack = 2 / camera_.zoom;
  const auto found = std::ranges::find_if(diagram_->boxes, [&](const GraphBox& box) {
    return box.rect.adjusted(-slack, -slack, slack, slack).contains(point);
  });
  return found == diagram_->boxes.end() ? nullptr : &*found;
}

void GraphCanvas::pick(QPointF viewportPoint) {
  const GraphBox* box = boxAt(viewportPoint);
  NodeId node = box && box->mark != Mark::Removed ? box->node : NodeId::None;
  for (size_t line = 0; box && line < box->lines.size(); ++line)
    if (box->lines[line].node != NodeId::None &&
        BoxStyle::lineRect(*box, line).contains(toScene(viewportPoint)))
      node = box->lines[line].node;
  emit nodePicked(node);
}

/// Up and down follow links; left and right go to the nearest box on that side.
void GraphCanvas::walk(QPointF direction) {
  const GraphBox* from = diagram_ ? diagram_->boxOf(emphasis_.selected) : nullptr;
  if (!from) return panBy(-direction * 60);
  std::vector<const GraphBox*> candidates;
  if (direction.x() != 0) {
    for (const GraphBox& box : diagram_->boxes)
      if (std::abs(box.rect.center().y() - from->rect.center().y()) < from->rect.height())
        candidates.push_back(&box);
  }
  for (const Link& link : diagram_->links) {
    const auto [near, far] =
        direction.y() > 0 ? std::pair(link.from, link.to) : std::pair(link.to, link.from);
    if (direction.y() != 0 && &diagram_->boxes[near] == from)
      candidates.push_back(&diagram_->boxes[far]);
  }
  const auto offset = [&](const GraphBox* box) { return box->rect.center() - from->rect.center(); };
  std::erase_if(candidates, [&](const GraphBox* box) {
    return box->mark == Mark::Removed || QPointF::dotProduct(offset(box), direction) <= 0;
  });
  const auto nearest = std::ranges::min_element(
      candidates, {}, [&](const GraphBox* box) { return offset(box).manhattanLength(); });
  if (nearest != candidates.end()) emit nodePicked((*nearest)->node);
}

void GraphCanvas::paintEvent(QPaintEvent*) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), theme().canvas);
  if (!diagram_ || diagram_->boxes.empty()) {
    painter.setPen(theme().muted);
    if (diagram_) painter.drawText(viewport()->rect(), Qt::AlignCenter, "No ops to draw here.");
    return;
  }
  painter.translate(toViewport({0, 0}));
  painter.scale(camera_.zoom, camera_.zoom);
  paintDiagram(painter, *diagram_, emphasis_, visibleRect(), camera_.zoom);
  painter.resetTransform();
  paintLegend(painter, *diagram_, emphasis_, viewport()->rect());
}

void GraphCanvas::resizeEvent(QResizeEvent*) { setCamera(camera_); }

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)
    return event->ignore();
  lastMouse_ = event->position();
  dragged_ = 0;
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
  if (!dragged_) {
    viewport()->setCursor(boxAt(event->position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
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
  if (dragged && *dragged < kClickSlack && event->button() == Qt::LeftButton)
    pick(event->position());
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const GraphBox* box = boxAt(event->position())) emit boxOpened(*box);
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
  if (event->modifiers().testFlag(Qt::ControlModifier))
    return zoomAround(event->position(), std::pow(kZoomStep, event->angleDelta().y() / 120.0));
  const QPointF pixels = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
  panBy(event->modifiers().testFlag(Qt::ShiftModifier) ? pixels.transposed() : pixels);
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
      if (const GraphBox* box = diagram_ ? diagram_->boxOf(emphasis_.selected) : nullptr)
        emit boxOpened(*box);
      return;
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

bool GraphCanvas::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const auto* help = static_cast<QHelpEvent*>(event);
    const GraphBox* box = boxAt(help->pos());
    QToolTip::showText(help->globalPos(), box ? plainTooltip(tooltipFor(*diagram_, *box)) : "",
                       this);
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
