#include "views/memory/memory_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {

MemoryChart::MemoryChart() { setAccessibleName("Buffer lifetimes"); }

void MemoryChart::setReport(ModulePtr module, std::shared_ptr<const MemoryReport> report) {
  module_ = std::move(module);
  report_ = std::move(report);
  setSelected(NodeId::None);
}

void MemoryChart::setMessage(const QString& message) {
  message_ = message;
  setReport(nullptr, nullptr);
}

void MemoryChart::setSelected(NodeId node) {
  selected_ = node;
  selectedStep_.reset();
  for (; report_ && !selectedStep_ && module_->find(node); node = module_->parent(node)) {
    const auto step = std::ranges::find(report_->steps, node);
    if (step != report_->steps.end()) selectedStep_ = step - report_->steps.begin();
  }
  update();
}

QRectF MemoryChart::plot() const { return QRectF(rect()).adjusted(70, 22, -14, -22); }

QPointF MemoryChart::pointAt(size_t step, int64_t bytes) const {
  const double across =
      static_cast<double>(step) / static_cast<double>(std::max<size_t>(report_->steps.size(), 1));
  const double up =
      static_cast<double>(bytes) / static_cast<double>(std::max<int64_t>(report_->plannedBytes, 1));
  return plot().bottomLeft() + QPointF(across * plot().width(), -up * plot().height());
}

QRectF MemoryChart::rectOf(const Buffer& buffer) const {
  return {pointAt(buffer.firstStep, buffer.offset + buffer.bytes),
          pointAt(buffer.lastStep + 1, buffer.offset)};
}

const Buffer* MemoryChart::bufferAt(QPointF point) const {
  if (!report_) return nullptr;
  const auto found = std::ranges::find_if(
      report_->buffers, [&](const Buffer& buffer) { return rectOf(buffer).contains(point); });
  return found == report_->buffers.end() ? nullptr : &*found;
}

void MemoryChart::paintAxes(QPainter& painter) const {
  for (const int64_t bytes : {int64_t{0}, report_->plannedBytes / 2, report_->plannedBytes}) {
    const double y = pointAt(0, bytes).y();
    painter.setPen(theme().border);
    painter.drawLine(QPointF(plot().left(), y), QPointF(plot().right(), y));
    painter.setPen(theme().muted);
    painter.drawText(QRectF(0, y - 8, plot().left() - 6, 16), Qt::AlignRight | Qt::AlignVCenter,
                     qstr(byteSize(bytes)));
  }
  const QRectF below(plot().bottomLeft(), QSizeF(plot().width(), 20));
  painter.drawText(below, Qt::AlignLeft | Qt::AlignVCenter, "step 1");
  painter.drawText(below, Qt::AlignCenter,
                   "Each box is a buffer: its lifetime across, its place in one arena upwards. "
                   "The line is the bytes live.");
  painter.drawText(below, Qt::AlignRight | Qt::AlignVCenter, qcat(report_->steps.size()));
}

void MemoryChart::paintBuffers(QPainter& painter) const {
  const std::array colours{theme().tint(theme().accent, 0.3), theme().tint(theme().warning, 0.55),
                           theme().accent};
  // Thousands of buffers may fall on the same pixels.
  std::set<std::array<int, 5>> painted;
  for (const Buffer& buffer : report_->buffers) {
    const bool isAtPeak =
        buffer.firstStep <= report_->peakStep && report_->peakStep <= buffer.lastStep;
    const bool isSelected = buffer.node == selected_ || buffer.firstStep == selectedStep_;
    const int shade = isSelected ? 2 : static_cast<int>(isAtPeak);
    const QRectF rect = rectOf(buffer);
    const QRect pixels = rect.toRect();
    if (!painted.insert({pixels.x(), pixels.y(), pixels.width(), pixels.height(), shade}).second)
      continue;
    painter.setPen(std::min(rect.width(), rect.height()) > 3 ? theme().surface : colours.at(shade));
    painter.setBrush(colours.at(shade));
    painter.drawRect(rect);
  }
  if (!selectedStep_) return;
  const double x = (pointAt(*selectedStep_, 0).x() + pointAt(*selectedStep_ + 1, 0).x()) / 2;
  painter.setPen(QPen(theme().accent, 1, Qt::DashLine));
  painter.drawLine(QPointF(x, plot().top()), QPointF(x, plot().bottom()));
}

void MemoryChart::paintLiveBytes(QPainter& painter) const {
  QPolygonF line;
  // Steps that share a pixel show their largest.
  const std::span<const int64_t> live = report_->liveBytes;
  const size_t stride = 1 + live.size() / static_cast<size_t>(std::max(plot().width(), 1.0));
  for (size_t step = 0; step < live.size(); step += stride) {
    const auto steps = live.subspan(step, std::min(stride, live.size() - step));
    const int64_t bytes = std::ranges::max(steps);
    line << pointAt(step, bytes) << pointAt(step + steps.size(), bytes);
  }
  painter.setPen(mix(theme().text, theme().muted, 0.5));
  painter.drawPolyline(line);

  const QPointF peak = pointAt(report_->peakStep, report_->peakLiveBytes);
  const QString text =
      qcat("peak ", byteSize(report_->peakLiveBytes), " at step ", report_->peakStep + 1, ", ",
           labelOf(module_->node(report_->steps[report_->peakStep])));
  const double width = painter.fontMetrics().horizontalAdvance(text);
  painter.setPen(theme().warning);
  painter.drawLine(peak, QPointF(peak.x(), 6));
  const bool fitsRight = peak.x() + width + 5 < plot().right();
  painter.drawText(QPointF(fitsRight ? peak.x() + 5 : peak.x() - width - 5, 15), text);
}

void MemoryChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (!report_) {
    painter.setPen(theme().muted);
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, message_);
    return;
  }
  painter.setFont(uiFont(11));
  paintAxes(painter);
  paintBuffers(painter);
  paintLiveBytes(painter);
}

void MemoryChart::mousePressEvent(QMouseEvent* event) {
  if (const Buffer* buffer = bufferAt(event->position()))
    return emit nodePicked(report_->steps[buffer->firstStep]);
  if (!report_ || !plot().contains(event->position())) return;
  const double across = (event->position().x() - plot().left()) / plot().width();
  const auto step = static_cast<size_t>(across * static_cast<double>(report_->steps.size()));
  emit nodePicked(report_->steps[std::min(step, report_->steps.size() - 1)]);
}

bool MemoryChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QString text;
  if (const Buffer* buffer = bufferAt(help->pos()))
    text = qcat(describe(module_->node(buffer->node)), '\n', byteSize(buffer->bytes), ", steps ",
                buffer->firstStep + 1, " to ", buffer->lastStep + 1);
  QToolTip::showText(help->globalPos(), plainTooltip(text), this);
  return true;
}

}  // namespace irscope
