#include "views/graph/canvas_margins.h"

#include <QCoreApplication>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

#include "views/common/strings.h"
#include "views/graph/graph_canvas.h"

namespace irscope {
namespace {

constexpr int kWidth = 50;
/// On the left, for the landmarks.
constexpr int kRulerWidth = 7;
constexpr double kLargestScale = 0.12;

}  // namespace

Minimap::Minimap(GraphCanvas& canvas) : canvas_(canvas) {
  setAccessibleName("Minimap");
  setFixedWidth(kWidth);
  setAttribute(Qt::WA_OpaquePaintEvent);
  connect(&canvas, &GraphCanvas::viewChanged, this, qOverload<>(&QWidget::update));
}

QRectF Minimap::frame() const {
  const QRectF room = QRectF(rect()).adjusted(kRulerWidth, 6, -3, -6);
  const QSizeF size =
      (canvas_.diagram()->bounds.size() * kLargestScale).boundedTo(room.size()).expandedTo({1, 1});
  return QRectF({room.center().x() - size.width() / 2, room.top()}, size).toAlignedRect();
}

QPointF Minimap::fromScene(QPointF point) const {
  const QRectF& bounds = canvas_.diagram()->bounds;
  const QRectF area = frame();
  point -= bounds.topLeft();
  return area.topLeft() + QPointF(point.x() * area.width() / bounds.width(),
                                  point.y() * area.height() / bounds.height());
}

void Minimap::redraw() {
  const Scene& scene = *canvas_.scene();
  const double ratio = devicePixelRatioF();
  image_ = QImage(size() * ratio, QImage::Format_RGB32);
  image_.setDevicePixelRatio(ratio);
  image_.fill(scene.theme.canvas);
  QPainter painter(&image_);
  const QRectF area = frame();
  painter.drawImage(area,
                    scene.overview.render(scene.diagram->bounds, (area.size() * ratio).toSize()));

  std::vector<QRgb> ruler(height());
  const QRectF& bounds = scene.diagram->bounds;
  for (const Overview::Speck& mark : scene.overview.landmarks()) {
    const double y = area.top() + (mark.top - bounds.top()) * area.height() / bounds.height();
    ruler[std::clamp(static_cast<int>(y), 0, height() - 1)] = mark.colour;
  }
  for (int y = 0; y < height(); ++y)
    if (ruler[y] != 0) painter.fillRect(1, y, kRulerWidth - 3, 3, QColor(ruler[y]));
  drawn_ = canvas_.scene();
}

void Minimap::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().canvas);
  if (!canvas_.diagram() || canvas_.diagram()->boxes.empty()) return;
  if (drawn_.lock() != canvas_.scene() || image_.size() != size() * devicePixelRatioF()) redraw();
  painter.drawImage(0, 0, image_);
  painter.fillRect(0, 0, 1, height(), theme().border);

  const QRectF visible = canvas_.visibleRect();
  QRectF window(fromScene(visible.topLeft()), fromScene(visible.bottomRight()));
  const double wider = std::max(10 - window.width(), 0.0) / 2;
  const double taller = std::max(10 - window.height(), 0.0) / 2;
  window = window.adjusted(-wider, -taller, wider, taller) &
           QRectF(rect()).adjusted(kRulerWidth - 2, 1, -1, -1);
  painter.setRenderHint(QPainter::Antialiasing);
  QColor veil = theme().accent;
  veil.setAlpha(28);
  painter.setPen(theme().accent);
  painter.setBrush(veil);
  painter.drawRoundedRect(window, 2, 2);
  if (const GraphBox* box = canvas_.selectedBox()) {
    painter.setPen(QPen(theme().canvas, 1));
    painter.setBrush(theme().accent);
    painter.drawEllipse(fromScene(box->rect.center()), 3.5, 3.5);
  }
}

void Minimap::mousePressEvent(QMouseEvent* event) { mouseMoveEvent(event); }

void Minimap::mouseMoveEvent(QMouseEvent* event) {
  if (!canvas_.diagram() || !event->buttons().testFlag(Qt::LeftButton)) return;
  const QRectF& bounds = canvas_.diagram()->bounds;
  const QRectF area = frame();
  const QPointF at = event->position() - area.topLeft();
  canvas_.scrollTo(bounds.topLeft() +
                   QPointF(std::clamp(at.x() / area.width(), 0.0, 1.0) * bounds.width(),
                           std::clamp(at.y() / area.height(), 0.0, 1.0) * bounds.height()));
}

void Minimap::wheelEvent(QWheelEvent* event) {
  QCoreApplication::sendEvent(canvas_.viewport(), event);
}

LegendBar::LegendBar(const GraphCanvas& canvas) : canvas_(canvas) {
  setAccessibleName("Legend");
  setFixedHeight(Legend::kRowHeight + 2);
  connect(&canvas, &GraphCanvas::viewChanged, this, [this] {
    if (drawn_.lock() == canvas_.scene()) return;
    drawn_ = canvas_.scene();
    setAccessibleDescription(canvas_.scene() ? canvas_.scene()->legend.texts().join(", ") : "");
    update();
  });
}

bool LegendBar::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) setToolTip(plainTooltip(accessibleDescription()));
  return QWidget::event(event);
}

void LegendBar::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().canvas);
  painter.fillRect(0, 0, width(), 1, theme().border);
  if (canvas_.scene())
    canvas_.scene()->legend.paint(painter, QRectF(rect()).adjusted(8, 1, -4, 0), theme());
}

}  // namespace irscope
