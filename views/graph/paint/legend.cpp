#include "views/graph/paint/legend.h"

#include <QPainter>

#include <algorithm>
#include <set>

#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/graph/diagram/box_style.h"

namespace irscope {
namespace {

constexpr double kRampWidth = 70;
constexpr double kTextGap = 5;
constexpr double kEntryGap = 12;

}  // namespace

double Legend::Entry::swatchWidth() const {
  if (swatch == Swatch::Ramp) return widthOf(sign, Face::Detail) + kTextGap + kRampWidth;
  return swatch == Swatch::Letters ? widthOf(sign, Face::Detail) : 12;
}

double Legend::Entry::width() const {
  return swatchWidth() + kTextGap + widthOf(text, Face::Detail);
}

Legend::Legend(const Picture& picture) {
  addStates(picture);
  addMarks(picture);
  addColours(picture);
}

void Legend::addStates(const Picture& picture) {
  const Emphasis& emphasis = picture.emphasis;
  const Theme& theme = picture.theme;
  if (picture.diagram.provisional)
    entries_.push_back(
        {Swatch::Letters, theme.warning, "plain layout until Graphviz is done", "…"});
  if (picture.diagram.degraded)
    entries_.push_back({Swatch::Letters, theme.bad, "plain layout: Graphviz gave up", "!"});
  if (emphasis.range && !emphasis.interest.overlay->categories.empty()) {
    const Overlay& overlay = *emphasis.interest.overlay;
    entries_.push_back({Swatch::Letters, theme.text, {}, overlay.title});
    for (size_t index = 0; index < overlay.categories.size(); ++index)
      if (const QString& name = overlay.categories[index].name; !name.isEmpty())
        entries_.push_back({Swatch::Box, theme.tint(picture.categoryColour(index), 0.7), name});
    if (!overlay.others.isEmpty())
      entries_.push_back({Swatch::Box, theme.tint(theme.edge, 0.3), overlay.others});
  } else if (const auto& range = emphasis.range) {
    entries_.push_back({Swatch::Ramp, theme.text, emphasis.format(range->second),
                        emphasis.interest.overlay->title + "  " + emphasis.format(range->first)});
    for (int stop = 0; stop <= 6; ++stop)
      ramp_.append({stop / 6.0, picture.heatColour(stop / 6.0)});
  }
  if (emphasis.interest.trace != Trace::None && picture.diagram.boxOf(emphasis.interest.selected))
    entries_.push_back(
        {Swatch::Line, theme.accent,
         qcat(counted(static_cast<int64_t>(emphasis.tracedOps), "op"),
              emphasis.interest.trace == Trace::Upstream ? " upstream" : " downstream")});
  if (std::ranges::any_of(emphasis.looks, &BoxLook::isLit))
    entries_.push_back({Swatch::Ring, theme.warning, "this rewrite"});
  if (std::ranges::any_of(emphasis.looks, &BoxLook::isFound))
    entries_.push_back({Swatch::Ring, picture.foundColour(), "found"});
}

void Legend::addMarks(const Picture& picture) {
  const Diagram& diagram = picture.diagram;
  const Theme& theme = picture.theme;
  if (std::ranges::any_of(diagram.boxes, &GraphBox::isOrigin))
    entries_.push_back({Swatch::Ring, theme.unknown, "origin of a dynamic size"});
  if (std::ranges::count(diagram.links, Tone::Unknown, &Link::tone) > 0)
    entries_.push_back({Swatch::Line, theme.unknown, "shape with ?"});
  if (std::ranges::any_of(diagram.links, &Link::isOfSizes))
    entries_.push_back({Swatch::Line, mix(theme.canvas, theme.edge, 0.35), "only sizes"});
  const auto quantised =
      std::ranges::find_if_not(diagram.links, &QString::isEmpty, &Link::quantisedTo);
  if (quantised != diagram.links.end())
    entries_.push_back({Swatch::Letters, theme.of(Family::Quantization),
                        "quantised by Q and DQ ops", quantised->quantisedTo});
  for (const Mark mark : kMarks)
    if (std::ranges::count(diagram.boxes, mark, &GraphBox::mark) > 0)
      entries_.push_back({Swatch::Badge, theme.of(toneOf(mark)), nameOf(mark), signOf(mark)});
  if (std::ranges::any_of(picture.emphasis.looks,
                          [](const BoxLook& look) { return look.partition >= 0; }))
    entries_.push_back({Swatch::Box, picture.partitionColour(0),
                        picture.emphasis.range ? "a partition" : "offloaded"});
  if (std::ranges::any_of(diagram.boxes, [](const GraphBox& box) {
        return box.kind == BoxKind::Op && !box.lines.empty() &&
               box.lines.front().tone == Tone::Warning;
      }))
    entries_.push_back({Swatch::Letters, theme.warning, "unbound parameter", "⟨n⟩"});
}

void Legend::addColours(const Picture& picture) {
  if (picture.emphasis.range) return;
  std::set<Family> families;
  for (const GraphBox& box : picture.diagram.boxes)
    if (holdsOps(box) && !box.isGhost) families.insert(box.family);
  for (const Family family : families)
    entries_.push_back(
        {Swatch::Box, picture.theme.tint(picture.theme.of(family), 0.7), qstr(nameOf(family))});
}

std::vector<QPointF> Legend::flow(double width) const {
  std::vector<QPointF> starts;
  QPointF next;
  for (const Entry& entry : entries_) {
    if (next.x() > 0 && next.x() + entry.width() > width) next = {0, next.y() + kRowHeight};
    starts.push_back(next);
    next.rx() += entry.width() + kEntryGap;
  }
  return starts;
}

int Legend::rowsFor(double width) const {
  return entries_.empty() ? 0 : qRound(flow(width).back().y() / kRowHeight) + 1;
}

QStringList Legend::texts() const {
  QStringList texts;
  for (const Entry& entry : entries_)
    texts << (entry.swatch == Swatch::Ramp ? entry.sign + " to " : "") + entry.text;
  return texts;
}

void Legend::paint(QPainter& painter, const QRectF& area, const Theme& theme) const {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(BoxStyle::fontOf(Face::Detail));
  const std::vector<QPointF> starts = flow(area.width());
  for (size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    const QRectF rect(area.topLeft() + starts[index], QSizeF(entry.swatchWidth(), kRowHeight));
    if (rect.bottom() > area.bottom() + 1) break;
    paintSwatch(painter, entry, rect, theme);
    painter.setPen(theme.muted);
    painter.drawText(QPointF(rect.right() + kTextGap, rect.center().y() + 4), entry.text);
  }
}

void Legend::paintSwatch(QPainter& painter, const Entry& entry, const QRectF& rect,
                         const Theme& theme) const {
  const QRectF square = rect.adjusted(0.5, 4.5, -0.5, -4.5);
  painter.setPen(QPen(entry.colour, 2));
  painter.setBrush(Qt::NoBrush);
  switch (entry.swatch) {
    case Swatch::Box:
      painter.setPen(mix(entry.colour, theme.text, 0.2));
      painter.setBrush(entry.colour);
      return painter.drawRoundedRect(square, 2, 2);
    case Swatch::Ring:
      return painter.drawRoundedRect(square.adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    case Swatch::Line:
      return painter.drawLine(
          QLineF(rect.left() + 1, rect.center().y(), rect.right() - 1, rect.center().y()));
    case Swatch::Badge:
      painter.setBrush(entry.colour);
      painter.drawEllipse(square.adjusted(0.5, 0.5, -0.5, -0.5));
      painter.setPen(theme.surface);
      return painter.drawText(rect, Qt::AlignCenter, entry.sign);
    case Swatch::Ramp: {
      const QRectF bar(rect.right() - kRampWidth, square.top(), kRampWidth, square.height());
      QLinearGradient gradient(bar.topLeft(), bar.topRight());
      gradient.setStops(ramp_);
      painter.fillRect(bar, gradient);
      [[fallthrough]];
    }
    case Swatch::Letters:
      painter.drawText(QPointF(rect.left(), rect.center().y() + 4), entry.sign);
  }
}

}  // namespace irscope
