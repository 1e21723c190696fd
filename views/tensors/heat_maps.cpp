#include "views/tensors/heat_maps.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

constexpr int kGap = 12;
constexpr int kTitleHeight = 22;
constexpr int kBarHeight = 7;
/// The bar and its numbers.
constexpr int kLegendHeight = 30;
/// A plane that is more oblong than this is stretched.
constexpr double kMaxAspect = 3;

void paintColourBar(QPainter& painter, const QRect& bar, const ColourScale& scale) {
  for (int x = 0; x < bar.width(); ++x)
    painter.fillRect(bar.left() + x, bar.top(), 1, bar.height(),
                     QColor(scale.colourAt((x + 0.5) / bar.width())));
  const QRect labels(bar.left(), bar.bottom() + 2, bar.width(), 15);
  const int digits = bar.width() < 130 ? 2 : 3;
  painter.setFont(uiFont(11));
  painter.setPen(theme().muted);
  painter.drawText(labels, Qt::AlignLeft, QString::number(scale.low, 'g', digits));
  painter.drawText(labels, Qt::AlignRight, QString::number(scale.high, 'g', digits));
}

}  // namespace

std::shared_ptr<const HeatMaps::Maps> HeatMaps::mapsOf(const Tensor& a, const Tensor& b,
                                                       int64_t plane) {
  auto maps = std::make_shared<Maps>(
      Maps{Map{"A", planeOf(a, plane)}, Map{"B", planeOf(b, plane)}, Map{"A − B"}});
  auto& [first, second, delta] = *maps;
  first.scale = second.scale = ColourScale::spanning(first.plane, second.plane);
  delta.plane = difference(first.plane, second.plane);
  delta.scale = ColourScale::aroundZero(delta.plane);
  return maps;
}

HeatMaps::HeatMaps() {
  setAccessibleName("Heat maps");
  setMouseTracking(true);
  setMinimumWidth(240);
}

void HeatMaps::setMaps(std::shared_ptr<const Maps> maps) {
  maps_ = std::move(maps);
  images_ = {};
  probe_.reset();
  update();
}

void HeatMaps::setMessage(const QString& message) {
  message_ = message;
  setMaps(nullptr);
}

QRect HeatMaps::imageRect(size_t index) const {
  const Plane& plane =
      maps_->at(index).plane.values.empty() ? maps_->front().plane : maps_->at(index).plane;
  const double aspect = std::clamp(
      static_cast<double>(plane.width) / static_cast<double>(std::max<int64_t>(plane.height, 1)),
      1 / kMaxAspect, kMaxAspect);
  const QSize room((width() - 4 * kGap) / 3, std::max(height() - kTitleHeight - kLegendHeight, 8));
  QSize size = QSizeF(aspect, 1).scaled(room, Qt::KeepAspectRatio).toSize();
  size.setWidth(std::max(size.width(), std::min(room.width(), 110)));
  const int left = (width() - 3 * size.width() - 2 * kGap) / 2;
  return {QPoint(left + static_cast<int>(index) * (size.width() + kGap), kTitleHeight), size};
}

void HeatMaps::paintMap(QPainter& painter, size_t index) {
  const auto& [title, plane, scale] = maps_->at(index);
  const QRect rect = imageRect(index);
  const QRect caption(rect.left(), 0, rect.width(), kTitleHeight);
  painter.setFont(uiFont(12, QFont::Medium));
  painter.setPen(theme().text);
  painter.drawText(caption, Qt::AlignVCenter, title);
  painter.setFont(uiFont(11));
  if (plane.values.empty()) {
    painter.drawText(rect, Qt::AlignCenter | Qt::TextWordWrap, "Nothing to show");
    return;
  }
  if (probe_ && probe_->x() < plane.width && probe_->y() < plane.height)
    painter.drawText(caption, Qt::AlignVCenter | Qt::AlignRight,
                     qcat(index == 0 ? cat('[', probe_->y(), ',', probe_->x(), "]  ") : "",
                          plane.values[probe_->y() * plane.width + probe_->x()]));

  QImage& image = images_.at(index);
  if (image.isNull()) image = imageOf(plane, scale, rect.size() * devicePixelRatio());
  painter.drawImage(rect, image);
  painter.setPen(theme().border);
  painter.drawRect(rect.adjusted(-1, -1, 0, 0));
  paintColourBar(painter, {rect.left(), rect.bottom() + 6, rect.width(), kBarHeight}, scale);
}

void HeatMaps::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (maps_) {
    for (size_t index = 0; index < maps_->size(); ++index) paintMap(painter, index);
    return;
  }
  painter.setPen(theme().muted);
  painter.drawText(rect().adjusted(kGap, 0, -kGap, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   message_);
}

void HeatMaps::resizeEvent(QResizeEvent*) { images_ = {}; }

void HeatMaps::mouseMoveEvent(QMouseEvent* event) {
  probe_.reset();
  for (size_t index = 0; maps_ && index < maps_->size(); ++index) {
    const QRect rect = imageRect(index);
    if (!rect.contains(event->pos())) continue;
    const Plane& plane = maps_->at(index).plane;
    const QPoint offset = event->pos() - rect.topLeft();
    probe_ = QPoint(static_cast<int>(offset.x() * plane.width / rect.width()),
                    static_cast<int>(offset.y() * plane.height / rect.height()));
  }
  update();
}

void HeatMaps::leaveEvent(QEvent*) {
  probe_.reset();
  update();
}

}  // namespace irscope
