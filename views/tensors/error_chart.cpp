#include "views/tensors/error_chart.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>

#include "core/runtime/diagnosis/sentences.h"
#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {

ErrorChart::ErrorChart() {
  setAccessibleName("Error against depth");
  setFocusPolicy(Qt::StrongFocus);
  setMinimumHeight(64);
}

void ErrorChart::setLayers(const std::vector<TensorComparison>& layers) {
  points_.clear();
  for (const TensorComparison& layer : layers) {
    points_.push_back(
        {qstr(layer.producer().label()), layer.severity(), {}, layer.ok, layer.fault.has_value()});
    if (layer.local) points_.back().local = layer.local->severity();
  }
  axis_ = ErrorAxis::spanning(layers);
  setChosen({});
}

void ErrorChart::setChosen(std::optional<size_t> layer) {
  chosen_ = layer && *layer < points_.size() ? layer : std::nullopt;
  update();
}

QRectF ErrorChart::plot() const { return QRectF(rect()).adjusted(44, 9, -10, -9); }

double ErrorChart::yOf(double error) const {
  return plot().bottom() - axis_.positionOf(error) * plot().height();
}

QPointF ErrorChart::pointOf(size_t layer) const {
  return {plot().left() + (layer + 0.5) * plot().width() / points_.size(),
          yOf(points_[layer].error)};
}

/// Mostly by depth; height tells apart the layers that share a few pixels.
size_t ErrorChart::layerNear(QPointF position) const {
  const auto distance = [&](size_t layer) {
    const QPointF offset = pointOf(layer) - position;
    return std::abs(offset.x()) + std::min(std::abs(offset.y()), 20.0) / 5;
  };
  size_t nearest = 0;
  for (size_t layer = 1; layer < points_.size(); ++layer) {
    if (distance(layer) < distance(nearest)) nearest = layer;
  }
  return nearest;
}

void ErrorChart::paintAxes(QPainter& painter) const {
  painter.setFont(uiFont(10));
  const auto rule = [&](double error, const QString& label) {
    const int y = qRound(yOf(error));
    painter.setPen(mix(theme().surface, theme().border, error == 0 ? 1 : 0.55));
    painter.drawLine(QLineF(plot().left(), y, plot().right(), y));
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, y - 7, plot().left() - 6, 14), Qt::AlignRight | Qt::AlignVCenter,
                     label);
  };
  rule(0, "0");
  for (const int power : axis_.ticks(static_cast<int>(plot().height()) / 18)) {
    const double error = std::pow(10, power);
    if (yOf(0) - yOf(error) >= 12) rule(error, power == 0 ? QString("1") : qcat("1e", power));
  }
}

void ErrorChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (points_.empty()) return;
  paintAxes(painter);
  if (chosen_) {
    painter.fillRect(QRectF(pointOf(*chosen_).x() - 3, 3, 6, height() - 6),
                     theme().tint(theme().accent, 0.22));
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(mix(theme().surface, theme().accent, 0.55), 1));
  for (size_t i = 1; i < points_.size(); ++i) painter.drawLine(pointOf(i - 1), pointOf(i));

  const double radius = std::clamp(plot().width() / points_.size() / 2, 1.2, 2.8);
  for (size_t i = 0; i < points_.size(); ++i) {
    if (const auto local = points_[i].local) {
      painter.setPen(theme().edge);
      painter.setBrush(Qt::NoBrush);
      painter.drawEllipse(QPointF(pointOf(i).x(), yOf(*local)), radius + 0.7, radius + 0.7);
    }
    const double size = i == chosen_ ? 3.8 : radius;
    painter.setPen(Qt::NoPen);
    painter.setBrush(points_[i].ok ? theme().accent
                                   : theme().of(points_[i].isAtFault ? Tone::Bad : Tone::Warning));
    painter.drawEllipse(pointOf(i), size, size);
  }
}

bool ErrorChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || points_.empty()) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Point& point = points_[layerNear(help->pos())];
  QToolTip::showText(
      help->globalPos(),
      plainTooltip(point.name +
                   qcat("\n● relative error ", errorText(point.error),
                        point.local ? "\n○ local error " + errorText(*point.local) : "")),
      this);
  return true;
}

void ErrorChart::mousePressEvent(QMouseEvent* event) {
  if (!points_.empty()) emit layerChosen(layerNear(event->position()));
}

void ErrorChart::keyPressEvent(QKeyEvent* event) {
  const bool isLeft = event->key() == Qt::Key_Left;
  if (points_.empty() || (!isLeft && event->key() != Qt::Key_Right)) {
    return QWidget::keyPressEvent(event);
  }
  const size_t from = chosen_.value_or(0);
  emit layerChosen(isLeft ? std::max<size_t>(from, 1) - 1 : std::min(from + 1, points_.size() - 1));
}

}  // namespace irscope
