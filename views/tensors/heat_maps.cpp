#include "views/tensors/heat_maps.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

constexpr int kMapGap = 12;
constexpr int kTitleHeight = 24;
constexpr int kBarHeight = 7;
/// The bar and its numbers.
constexpr int kScaleHeight = 32;
/// A plane that is more oblong than this is stretched.
constexpr double kMaxAspect = 3;
constexpr double kZoomStep = 1.4;

bool isZoomKey(const QKeyEvent& event) {
  return QList{Qt::Key_Plus, Qt::Key_Equal, Qt::Key_Minus, Qt::Key_0}.contains(
      Qt::Key(event.key()));
}

/// Names the colours of NaN and infinity at the right of `room`, where the plane has any.
void paintSpecialColours(QPainter& painter, QRect room, const Plane& plane) {
  const auto add = [&](const QString& name, QRgb colour) {
    painter.setPen(theme().muted);
    painter.drawText(room, Qt::AlignVCenter | Qt::AlignRight, name);
    room.adjust(0, 0, -painter.fontMetrics().horizontalAdvance(name) - 19, 0);
    painter.fillRect(room.right() + 8, room.center().y() - 3, 8, 8, QColor(colour));
  };
  painter.setFont(uiFont(11));
  if (std::ranges::any_of(plane.values, [](double x) { return std::isinf(x); }))
    add("Inf", kInfinityColour);
  if (std::ranges::any_of(plane.values, [](double x) { return std::isnan(x); }))
    add("NaN", kNanColour);
}

}  // namespace

HeatMaps::HeatMaps() {
  setAccessibleName("Heat maps");
  setAccessibleDescription("The wheel or + and - zoom, a drag or the arrows pan, and 0 resets.");
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
}

void HeatMaps::present(const TensorScene& scene, Job& job) {
  job.start(
      [scene](const Progress&) {
        return std::make_shared<const Maps>(
            comparePlanes(scene.tensors.a, scene.tensors.b, scene.slicing, scene.map).parts);
      },
      [this, slicing = scene.slicing](const std::shared_ptr<const Maps>& maps) {
        const auto sizeOf = [](const std::shared_ptr<const Maps>& of) {
          return of && !of->empty() ? Shape{of->front().plane.width, of->front().plane.height}
                                    : Shape{};
        };
        const bool keepsView = sizeOf(maps) == sizeOf(maps_);
        maps_ = maps->empty() ? nullptr : maps;
        slicing_ = slicing;
        setProbe({});
        setView(keepsView ? view_ : QRectF(0, 0, 1, 1));
      });
}

QRect HeatMaps::imageRect(size_t index) const {
  const Plane& plane = maps_->front().plane;
  const int count = static_cast<int>(maps_->size());
  const double aspect =
      std::clamp(static_cast<double>(plane.width) / plane.height, 1 / kMaxAspect, kMaxAspect);
  const QSize room(std::max((width() - (count + 1) * kMapGap) / count, 8),
                   std::max(height() - kTitleHeight - kScaleHeight, 8));
  QSize size = QSizeF(aspect, 1).scaled(room, Qt::KeepAspectRatio).toSize().expandedTo({1, 1});
  size.setWidth(std::max(size.width(), std::min(room.width(), 120)));
  const int left = (width() - count * size.width() - (count - 1) * kMapGap) / 2;
  const int top = kTitleHeight + (room.height() - size.height()) / 2;
  return {QPoint(left + static_cast<int>(index) * (size.width() + kMapGap), top), size};
}

Area HeatMaps::areaInSight(const Plane& plane) const {
  const auto span = [](double from, double to, int64_t extent) {
    const int64_t first = std::clamp<int64_t>(std::floor(from * extent), 0, extent - 1);
    return std::pair(first, std::clamp<int64_t>(std::ceil(to * extent), first + 1, extent) - first);
  };
  const auto [left, columns] = span(view_.left(), view_.right(), plane.width);
  const auto [top, rows] = span(view_.top(), view_.bottom(), plane.height);
  return {left, top, columns, rows};
}

QRectF HeatMaps::rectOf(size_t index, const Area& area) const {
  const Plane& plane = maps_->at(index).plane;
  const QRect frame = imageRect(index);
  const double across = frame.width() / view_.width() / plane.width;
  const double down = frame.height() / view_.height() / plane.height;
  return {frame.left() + (area.left - view_.left() * plane.width) * across,
          frame.top() + (area.top - view_.top() * plane.height) * down, area.width * across,
          area.height * down};
}

void HeatMaps::paintNumbers(QPainter& painter, size_t index) const {
  const auto& [title, plane, scale] = maps_->at(index);
  const QSizeF cell = rectOf(index, {0, 0, 1, 1}).size();
  if (cell.width() < 44 || cell.height() < 16) return;
  const Area area = areaInSight(plane);
  painter.setFont(uiFont(10));
  for (int64_t row = area.top; row < area.top + area.height; ++row) {
    for (int64_t column = area.left; column < area.left + area.width; ++column) {
      const double value = plane.at(row, column);
      painter.setPen(qGray(scale.colourOf(value)) > 130 ? Qt::black : Qt::white);
      painter.drawText(rectOf(index, {column, row, 1, 1}), Qt::AlignCenter,
                       valueText(value, cell.width() < 56 ? 2 : 3));
    }
  }
}

void HeatMaps::paintMap(QPainter& painter, size_t index) {
  const auto& [title, plane, scale] = maps_->at(index);
  const QRect frame = imageRect(index);
  const QRect caption(frame.left(), frame.top() - kTitleHeight, frame.width(), kTitleHeight);
  painter.setFont(uiFont(12, QFont::Medium));
  painter.setPen(theme().text);
  painter.drawText(caption, Qt::AlignVCenter, qstr(title));
  const bool isProbed = probe_ && probe_->left < plane.width && probe_->top < plane.height;
  if (isProbed) {
    painter.setFont(uiFont(11));
    painter.drawText(caption, Qt::AlignVCenter | Qt::AlignRight,
                     valueText(plane.at(probe_->top, probe_->left)));
  } else {
    paintSpecialColours(painter, caption, plane);
  }

  const Area area = areaInSight(plane);
  if (images_.size() == index) {
    const QSize limit = frame.size() * devicePixelRatio();
    images_.push_back(toQImage(imageOf(plane, scale, limit.width(), limit.height(), area)));
  }
  painter.save();
  painter.setClipRect(frame);
  painter.drawImage(rectOf(index, area), images_[index]);
  paintNumbers(painter, index);
  if (isProbed) {
    const QRectF cell = rectOf(index, *probe_).adjusted(-1, -1, 0, 0);
    painter.setPen(Qt::white);
    painter.drawRect(cell);
    painter.setPen(Qt::black);
    painter.drawRect(cell.adjusted(-1, -1, 1, 1));
  }
  painter.restore();
  painter.setPen(theme().border);
  painter.drawRect(frame.adjusted(-1, -1, 0, 0));
  paintColourBar(painter, {frame.left(), frame.bottom() + 6, frame.width(), kBarHeight}, scale);
}

void HeatMaps::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  for (size_t index = 0; maps_ && index < maps_->size(); ++index) paintMap(painter, index);
}

void HeatMaps::resizeEvent(QResizeEvent*) { images_.clear(); }

std::optional<QPointF> HeatMaps::unitPointAt(QPointF position) const {
  for (size_t index = 0; maps_ && index < maps_->size(); ++index) {
    const QRectF frame = imageRect(index);
    if (!frame.contains(position)) continue;
    const QPointF offset = position - frame.topLeft();
    return view_.topLeft() + QPointF(offset.x() / frame.width() * view_.width(),
                                     offset.y() / frame.height() * view_.height());
  }
  return std::nullopt;
}

void HeatMaps::setView(QRectF view) {
  view.moveTo(std::clamp(view.left(), 0.0, 1 - view.width()),
              std::clamp(view.top(), 0.0, 1 - view.height()));
  view_ = view;
  images_.clear();
  update();
}

void HeatMaps::zoomBy(double factor, QPointF about) {
  constexpr double kFewestElements = 2;
  const Plane& plane = maps_->front().plane;
  const auto narrowed = [&](double share, int64_t extent) {
    return std::clamp(share / factor, std::min(kFewestElements / extent, 1.0), 1.0);
  };
  const QSizeF size(narrowed(view_.width(), plane.width), narrowed(view_.height(), plane.height));
  const QPointF offset = about - view_.topLeft();
  setView({about - QPointF(offset.x() * size.width() / view_.width(),
                           offset.y() * size.height() / view_.height()),
           size});
}

void HeatMaps::setProbe(std::optional<QPointF> unitPoint) {
  probe_.reset();
  QString text;
  if (unitPoint) {
    const Plane& plane = maps_->front().plane;
    probe_ = {std::min<int64_t>(unitPoint->x() * plane.width, plane.width - 1),
              std::min<int64_t>(unitPoint->y() * plane.height, plane.height - 1), 1, 1};
    text = qstr(toString(slicing_.indexAt(probe_->top, probe_->left)));
    for (const auto& [title, values, scale] : *maps_) {
      if (probe_->left >= values.width || probe_->top >= values.height) continue;
      text += qcat("   ", title, ' ') + valueText(values.at(probe_->top, probe_->left));
    }
  }
  emit probed(text);
  update();
}

void HeatMaps::wheelEvent(QWheelEvent* event) {
  const auto about = unitPointAt(event->position());
  if (!about) return event->ignore();
  zoomBy(std::pow(kZoomStep, event->angleDelta().y() / 120.0), *about);
  setProbe(unitPointAt(event->position()));
}

/// While it has the focus, the keys that zoom the graph zoom this.
bool HeatMaps::event(QEvent* event) {
  if (event->type() == QEvent::ShortcutOverride && isZoomKey(*static_cast<QKeyEvent*>(event))) {
    event->accept();
    return true;
  }
  return TensorPage::event(event);
}

void HeatMaps::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const QPointF step((key == Qt::Key_Right) - (key == Qt::Key_Left),
                     (key == Qt::Key_Down) - (key == Qt::Key_Up));
  if (!maps_ || (!isZoomKey(*event) && step.isNull())) return TensorPage::keyPressEvent(event);
  if (key == Qt::Key_0) return setView({0, 0, 1, 1});
  if (step.isNull())
    return zoomBy(key == Qt::Key_Minus ? 1 / kZoomStep : kZoomStep, view_.center());
  setView(view_.translated(step.x() * view_.width() / 4, step.y() * view_.height() / 4));
}

void HeatMaps::mousePressEvent(QMouseEvent* event) {
  dragged_ = event->position();
  setProbe(unitPointAt(dragged_));
}

void HeatMaps::mouseMoveEvent(QMouseEvent* event) {
  if (maps_ && event->buttons().testFlag(Qt::LeftButton)) {
    const QPointF moved = std::exchange(dragged_, event->position()) - event->position();
    const QSize frame = imageRect(0).size();
    setView(view_.translated(moved.x() / frame.width() * view_.width(),
                             moved.y() / frame.height() * view_.height()));
  }
  setProbe(unitPointAt(event->position()));
}

void HeatMaps::mouseDoubleClickEvent(QMouseEvent*) { setView({0, 0, 1, 1}); }

void HeatMaps::leaveEvent(QEvent*) { setProbe({}); }

}  // namespace irscope
