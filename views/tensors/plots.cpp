#include "views/tensors/plots.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

constexpr int kPlotGap = 14;
constexpr int kLine = 16;
constexpr int kHistogramBins = 64;
constexpr int kScatterBins = 160;

Histograms::Plot plotOf(const std::vector<std::pair<QString, Tensor>>& tensors,
                        const std::optional<ValueGrid>& grid = {}) {
  Histograms::Plot plot{.grid = grid};
  for (const auto& [name, tensor] : tensors) plot.series.push_back({name, summarise(tensor)});
  plot.bins =
      Bins::spanning(plot.series.front().summary, plot.series.back().summary, kHistogramBins);
  if (grid)
    plot.bins = {std::min(plot.bins.low, grid->low), std::max(plot.bins.high, grid->high),
                 kHistogramBins};
  for (size_t i = 0; i < tensors.size(); ++i) {
    plot.series[i].counts = histogramOf(tensors[i].second, plot.bins);
  }
  std::erase_if(plot.series,
                [](const Histograms::Series& series) { return series.counts.empty(); });
  return plot;
}

QColor colourOf(const Histograms::Series& series) {
  if (series.name == "A") return theme().accent;
  return series.name == "B" ? theme().warning : theme().bad;
}

QString legendOf(const Histograms::Series& series) {
  const Summary& summary = series.summary;
  return series.name + "   mean " + valueText(summary.mean, 3) + ", deviation " +
         valueText(summary.deviation, 3) +
         (summary.others > 0 ? qcat(", ", summary.others, " NaN or Inf") : QString());
}

/// On a logarithmic scale, so that a few outliers show beside millions of zeros.
double shareOf(int64_t count, int64_t most) {
  return count == 0 ? 0 : std::log1p(count) / std::log1p(most);
}

void paintEnds(QPainter& painter, const QRect& frame, const Bins& bins, const QString& middle) {
  const QRect labels(frame.left(), frame.bottom() + 3, frame.width(), kLine);
  painter.setPen(theme().muted);
  painter.drawText(labels, Qt::AlignLeft, valueText(bins.low, 3));
  painter.drawText(labels, Qt::AlignHCenter, middle);
  painter.drawText(labels, Qt::AlignRight, valueText(bins.high, 3));
}

/// Its limits as dashed lines, and its levels as a ruler along the top.
void paintGrid(QPainter& painter, const QRect& frame, const Bins& bins, const ValueGrid& grid) {
  constexpr double kClosestTicks = 3;
  const double pixels = (frame.width() - 1) / (bins.high - bins.low);
  if (!std::isfinite(pixels) || !(grid.step * pixels > 0)) return;
  const auto xOf = [&](double value) { return frame.left() + (value - bins.low) * pixels; };
  const int64_t steps = std::llround((grid.high - grid.low) / grid.step);
  const auto every =
      static_cast<int64_t>(std::min(std::ceil(kClosestTicks / (grid.step * pixels)), 1e9));
  painter.setPen(theme().muted);
  for (int64_t level = 0; level <= steps; level += every) {
    const double x = xOf(grid.low + static_cast<double>(level) * grid.step);
    painter.drawLine(QLineF(x, frame.top(), x, frame.top() + 4));
  }
  if (every > 1)
    painter.drawText(frame.adjusted(5, 6, -5, 0),
                     (xOf(0) < frame.center().x() ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignTop,
                     qcat("1 tick in ", every));
  painter.setPen(QPen(theme().text, 1, Qt::DashLine));
  for (const double limit : {grid.low, grid.high})
    painter.drawLine(QLineF(xOf(limit), frame.top(), xOf(limit), frame.bottom()));
}

QString rangeOf(const Bins& bins, int bin) {
  return valueText(bins.edge(bin), 4) + " to " + valueText(bins.edge(bin + 1), 4);
}

}  // namespace

Histograms::Histograms() {
  setAccessibleName("Histograms");
  setMouseTracking(true);
}

void Histograms::present(const TensorScene& scene, Job& job) {
  job.start(
      [tensors = scene.tensors, grid = scene.grid](const Progress&) {
        std::vector plots{plotOf({{"A", tensors.a}, {"B", tensors.b}}, grid)};
        if (const Tensor delta = difference(tensors.a, tensors.b))
          plots.push_back(plotOf({{"A − B", delta}}));
        return plots;
      },
      [this](const std::vector<Plot>& plots) {
        plots_ = plots;
        update();
      });
}

QRect Histograms::frameOf(size_t plot) const {
  const int count = static_cast<int>(plots_.size());
  const int each = std::max((width() - (count + 1) * kPlotGap) / count, 1);
  const int top = 2 * kLine + 12;
  return {kPlotGap + static_cast<int>(plot) * (each + kPlotGap), top, each,
          std::max(height() - top - kLine - 6, 1)};
}

void Histograms::paintPlot(QPainter& painter, size_t index) const {
  const auto& [bins, allSeries, grid] = plots_[index];
  const QRect frame = frameOf(index);
  int64_t most = 1;
  for (const Series& series : allSeries) most = std::max(most, std::ranges::max(series.counts));

  QRect legend(frame.left(), 6, frame.width(), kLine);
  for (const Series& series : allSeries) {
    QPolygonF outline{QPointF(frame.left(), frame.bottom())};
    for (int bin = 0; bin < bins.count; ++bin) {
      const double y = frame.bottom() - shareOf(series.counts[bin], most) * frame.height();
      for (const double edge : {bin, bin + 1})
        outline << QPointF(frame.left() + frame.width() * edge / bins.count, y);
    }
    outline << QPointF(frame.left() + frame.width(), frame.bottom());
    QColor fill = colourOf(series);
    painter.setPen(fill);
    painter.fillRect(legend.left(), legend.center().y() - 3, 8, 8, fill);
    fill.setAlphaF(0.22F);
    painter.setBrush(fill);
    painter.drawPolygon(outline);
    painter.setPen(theme().text);
    painter.drawText(legend.adjusted(13, 0, 0, 0), Qt::AlignVCenter, legendOf(series));
    legend.translate(0, kLine);
  }
  painter.setPen(theme().edge);
  painter.drawLine(frame.bottomLeft(), frame.bottomRight());
  paintEnds(painter, frame, bins,
            grid ? (grid->isOneOfMany ? "widest step " : "step ") + valueText(grid->step, 3)
                 : "counts on a log scale");
  if (grid) paintGrid(painter, frame, bins, *grid);
}

void Histograms::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.setFont(uiFont(11));
  for (size_t index = 0; index < plots_.size(); ++index) paintPlot(painter, index);
}

void Histograms::mouseMoveEvent(QMouseEvent* event) {
  QString text;
  for (size_t index = 0; index < plots_.size(); ++index) {
    const QRect frame = frameOf(index);
    if (!frame.contains(event->pos())) continue;
    const int bin = (event->pos().x() - frame.left()) * kHistogramBins / frame.width();
    text = rangeOf(plots_[index].bins, bin) + ':';
    for (const Series& series : plots_[index].series)
      text += qcat("   ", series.counts[bin], " in ") + series.name;
  }
  emit probed(text);
}

void Histograms::leaveEvent(QEvent*) { emit probed({}); }

Scatter::Scatter() {
  setAccessibleName("Scatter");
  setMouseTracking(true);
}

void Scatter::present(const TensorScene& scene, Job& job) {
  job.start(
      [scene](const Progress&) {
        const auto& [a, b] = scene.tensors;
        if (!scene.canSubtract()) return std::pair<Bins, std::vector<int64_t>>();
        const Bins bins = Bins::spanning(summarise(a), summarise(b), kScatterBins);
        return std::pair(bins, jointHistogramOf(a, b, bins));
      },
      [this](const std::pair<Bins, std::vector<int64_t>>& result) {
        std::tie(bins_, counts_) = result;
        update();
      });
}

QRect Scatter::frame() const {
  const int side = std::max(std::min(width() - 140, height() - kLine - kPlotGap - 6), 1);
  return {(width() - side) / 2, kPlotGap - 2, side, side};
}

void Scatter::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.setFont(uiFont(11));
  painter.setPen(theme().muted);
  if (counts_.empty()) {
    return painter.drawText(rect(), Qt::AlignCenter, "A scatter needs A and B, of one shape.");
  }
  const QRect box = frame();
  const QRect side(box.left() - 70, box.top(), 64, box.height());
  painter.drawText(side, Qt::AlignRight | Qt::AlignTop, valueText(bins_.high, 3));
  painter.drawText(side, Qt::AlignRight | Qt::AlignVCenter, "A");
  painter.drawText(side, Qt::AlignRight | Qt::AlignBottom, valueText(bins_.low, 3));
  paintEnds(painter, box, bins_, "B");
  painter.setPen(theme().border);
  painter.drawRect(box.adjusted(-1, -1, 0, 0));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.drawLine(box.bottomLeft(), box.topRight());

  const int64_t most = std::ranges::max(counts_);
  const double cell = static_cast<double>(box.width()) / bins_.count;
  painter.setPen(Qt::NoPen);
  for (int at = 0; at < std::ssize(counts_); ++at) {
    if (counts_[at] == 0) continue;
    const int row = at / bins_.count;
    QColor colour = theme().accent;
    colour.setAlphaF(static_cast<float>(0.4 + 0.6 * shareOf(counts_[at], most)));
    painter.setBrush(colour);
    const QPointF centre(box.left() + (at % bins_.count + 0.5) * cell,
                         box.top() + box.height() - (row + 0.5) * cell);
    painter.drawEllipse(centre, std::max(cell / 2, 1.5), std::max(cell / 2, 1.5));
  }
}

void Scatter::mouseMoveEvent(QMouseEvent* event) {
  const QRect box = frame();
  if (counts_.empty() || !box.contains(event->pos())) return emit probed({});
  const int column = (event->pos().x() - box.left()) * bins_.count / box.width();
  const int row = (box.bottom() - event->pos().y()) * bins_.count / box.height();
  emit probed("A " + rangeOf(bins_, row) + ", B " + rangeOf(bins_, column) +
              qcat(": ", counted(counts_[row * bins_.count + column], "element")));
}

void Scatter::leaveEvent(QEvent*) { emit probed({}); }

}  // namespace irscope
