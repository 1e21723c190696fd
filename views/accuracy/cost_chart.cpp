#include "views/accuracy/cost_chart.h"

#include <QMouseEvent>
#include <QPainter>

#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

/// 1, 2 or 5 times a power of ten, so that a few of them cover the span.
double roundStepFor(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 4)));
  return unit * (span <= 5 * unit ? 1 : span <= 10 * unit ? 2 : span <= 25 * unit ? 5 : 10);
}

}  // namespace

CostChart::CostChart() { setAccessibleName("Error against size"); }

void CostChart::setSearch(SearchResult search, double budget) {
  search_ = std::move(search);
  mostError_ = budget_ = budget;
  mostBytes_ = 1;
  for (const Attempt& attempt : search_.attempts) {
    if (std::isfinite(attempt.error)) mostError_ = std::max(mostError_, attempt.error);
    mostBytes_ = std::max(mostBytes_, static_cast<double>(attempt.weightBytes));
  }
  mostError_ *= 1.1;
  mostBytes_ *= 1.3;
  setMarked(search_.chosen);
}

void CostChart::setMarked(size_t attempt) {
  marked_ = attempt;
  update();
}

QRectF CostChart::plot() const { return QRectF(rect()).adjusted(58, 26, -16, -26); }

QPointF CostChart::place(double bytes, double error) const {
  return {plot().left() + bytes / mostBytes_ * plot().width(),
          plot().bottom() - std::min(error / mostError_, 1.0) * plot().height()};
}

QPointF CostChart::pointOf(size_t attempt) const {
  return place(static_cast<double>(search_.attempts[attempt].weightBytes),
               search_.attempts[attempt].error);
}

void CostChart::paintAxes(QPainter& painter) const {
  const QColor faint = mix(theme().surface, theme().border, 0.6);
  const double errorStep = roundStepFor(mostError_);
  for (int tick = 0; tick * errorStep <= mostError_; ++tick) {
    const QPointF at = place(0, tick * errorStep);
    painter.setPen(faint);
    painter.drawLine(at, QPointF(plot().right(), at.y()));
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, at.y() - 8, at.x() - 6, 16), Qt::AlignRight | Qt::AlignVCenter,
                     QString::number(100 * tick * errorStep) + '%');
  }
  const double unit = std::pow(1024, std::floor(std::log2(mostBytes_) / 10));
  const double byteStep = unit * roundStepFor(mostBytes_ / unit);
  for (int tick = 1; tick * byteStep < 0.95 * mostBytes_; ++tick) {
    const QPointF at = place(tick * byteStep, 0);
    painter.drawText(QRectF(at.x() - 40, at.y() + 4, 80, 16), Qt::AlignCenter,
                     qstr(byteSize(std::llround(tick * byteStep))));
  }
  painter.drawText(QRectF(12, 4, width(), 16), Qt::AlignVCenter,
                   "Error against the size of the weights");
  const QPointF budget = place(0, budget_);
  painter.setPen(QPen(theme().good, 1, Qt::DashLine));
  painter.drawLine(budget, QPointF(plot().right(), budget.y()));
  painter.drawText(budget + QPointF(4, -4), "budget");
}

void CostChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (search_.attempts.empty()) return;
  painter.setFont(uiFont(11));
  paintAxes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme().surface);
  for (size_t index = 0; index < search_.attempts.size(); ++index) {
    painter.setBrush(search_.attempts[index].error <= budget_ ? theme().good : theme().muted);
    painter.drawEllipse(pointOf(index), 4, 4);
  }
  painter.setPen(QPen(theme().accent, 2));
  painter.setBrush(Qt::NoBrush);
  painter.drawEllipse(pointOf(marked_), 7, 7);
  painter.setPen(theme().text);
  for (const size_t index : std::set<size_t>{0, marked_}) {
    const QString title = qstr(search_.attempts[index].title);
    const int room = painter.fontMetrics().horizontalAdvance(title) + 12;
    const QPointF at = pointOf(index);
    painter.drawText(at + QPointF(at.x() + room < width() ? 12 : -room, 4), title);
  }
}

void CostChart::mousePressEvent(QMouseEvent* event) {
  const auto distance = [&](size_t attempt) {
    return (pointOf(attempt) - event->position()).manhattanLength();
  };
  size_t nearest = 0;
  for (size_t index = 1; index < search_.attempts.size(); ++index)
    if (distance(index) < distance(nearest)) nearest = index;
  if (!search_.attempts.empty()) emit attemptChosen(nearest);
}

}  // namespace irscope
