#include "views/graph/diagram_painter.h"

#include <QPainter>

#include <algorithm>

#include "views/common/marks.h"
#include "views/graph/arrange.h"

namespace irscope {
namespace {

constexpr double kZoomForTitles = 0.32;
constexpr double kZoomForDetail = 0.55;
constexpr double kZoomForCurves = 0.1;
constexpr double kRadius = 6;
constexpr double kFaded = 0.45;
constexpr double kMaxBridgedGap = 70;

QRectF grown(const QRectF& rect, double by) { return rect.adjusted(-by, -by, by, by); }

QColor fusedColour() { return mix(theme().canvas, theme().symbolic, theme().dark ? 0.2 : 0.13); }

QColor partitionColour(int index) {
  return mix(theme().canvas, theme().partition(index), theme().dark ? 0.2 : 0.17);
}

class DiagramPainter {
 public:
  DiagramPainter(QPainter& painter, const Diagram& diagram, const Emphasis& emphasis,
                 const QRectF& visible, double zoom)
      : painter_(painter),
        diagram_(diagram),
        emphasis_(emphasis),
        zoom_(zoom),
        selected_(diagram.boxOf(emphasis.selected)) {
    const QRectF reach = grown(visible, 120);
    for (const GraphBox& box : diagram.boxes)
      if (reach.intersects(box.rect)) boxes_.push_back(&box);
    for (const Link& link : diagram.links)
      if (reach.intersects(link.bounds)) links_.push_back(&link);
  }

  void paint() {
    painter_.setRenderHint(QPainter::Antialiasing, zoom_ >= kZoomForCurves);
    paintHulls(
        12, [&](const GraphBox& box) { return emphasis_.partitionOf(box); }, partitionColour);
    paintHulls(
        6, [](const GraphBox& box) { return static_cast<int>(indexOf(box.fusedGroup)) - 1; },
        [](int) { return fusedColour(); });
    for (const Link* link : links_) paintLink(*link);
    if (zoom_ >= kZoomForDetail)
      for (const Link* link : links_) paintLabel(*link);
    for (const GraphBox* box : boxes_) paintBox(*box);
    painter_.setOpacity(1);
    if (selected_) paintRing(*selected_, theme().accent, 3.5);
  }

 private:
  /// Opaque blobs around a group's boxes and along its links, which merge into one shape.
  void paintHulls(double margin, const auto& groupOf, const auto& colourFor) {
    for (const GraphBox* box : boxes_) {
      const int group = groupOf(*box);
      if (group < 0) continue;
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(colourFor(group));
      painter_.drawRoundedRect(grown(box->rect, margin), kRadius + margin, kRadius + margin);
    }
    if (zoom_ < kZoomForCurves) return;
    for (const Link* link : links_) {
      const int group = groupOf(diagram_.boxes[link->from]);
      if (group < 0 || group != groupOf(diagram_.boxes[link->to])) continue;
      painter_.strokePath(link->path,
                          QPen(colourFor(group), 2 * margin + 20, Qt::SolidLine, Qt::FlatCap));
      paintBridge(diagram_.boxes[link->from].rect, diagram_.boxes[link->to].rect, margin,
                  colourFor(group));
    }
  }

  /// Fills the gap between two boxes in neighbouring rows.
  void paintBridge(const QRectF& upper, const QRectF& lower, double margin, const QColor& colour) {
    const double gap = lower.top() - upper.bottom();
    if (gap < 0 || gap > kMaxBridgedGap) return;
    const auto inner = [](const QRectF& rect) { return grown(rect, -kRadius); };
    painter_.setPen(
        QPen(colour, 2 * (margin + kRadius), Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter_.setBrush(colour);
    painter_.drawPolygon(QList<QPointF>{inner(upper).bottomLeft(), inner(upper).bottomRight(),
                                        inner(lower).topRight(), inner(lower).topLeft()});
  }

  /// The colour behind the start of a link.
  QColor backdropOf(const Link& link) const {
    const GraphBox& from = diagram_.boxes[link.from];
    const GraphBox& to = diagram_.boxes[link.to];
    if (from.fusedGroup != NodeId::None && from.fusedGroup == to.fusedGroup) return fusedColour();
    const int partition = emphasis_.partitionOf(from);
    return partition >= 0 && partition == emphasis_.partitionOf(to) ? partitionColour(partition)
                                                                    : theme().canvas;
  }

  bool isFaded(const GraphBox& box) const {
    return !emphasis_.affected.empty() && box.kind == BoxKind::Op &&
           !emphasis_.affected.contains(box.node);
  }

  /// At least so many pixels wide, however far out we are.
  double stroke(double width, double pixels) const { return std::max(width, pixels / zoom_); }

  void paintLink(const Link& link) {
    const GraphBox& from = diagram_.boxes[link.from];
    const GraphBox& to = diagram_.boxes[link.to];
    QColor colour = link.tone == Tone::Unknown ? theme().unknown : theme().edge;
    double width = link.tone == Tone::Unknown ? 1.6 : 1.2;
    if (link.isGhost) {
      colour = mix(theme().canvas, theme().bad, 0.45);
    } else if (emphasis_.path.contains(from.node) && emphasis_.path.contains(to.node)) {
      colour = theme().of(link.tone);
      width = 3;
      painter_.strokePath(link.path, QPen(mix(theme().canvas, colour, 0.2), stroke(10, 4)));
    } else if (&from == selected_ || &to == selected_) {
      if (link.tone != Tone::Unknown) colour = theme().accent;
      width = 2;
    }

    if (zoom_ < kZoomForCurves) {
      painter_.setPen(QPen(colour, 0));
      painter_.drawLine(QPointF(link.path.elementAt(0)), link.path.currentPosition());
      return;
    }
    const bool dashed = link.isGhost && zoom_ >= kZoomForTitles;
    painter_.strokePath(link.path, QPen(colour, stroke(width, 0.7),
                                        dashed ? Qt::DashLine : Qt::SolidLine, Qt::FlatCap));
    if (zoom_ >= kZoomForTitles) paintArrowhead(link.path, colour, 2.4 + width * 0.8);
  }

  void paintArrowhead(const QPainterPath& path, const QColor& colour, double halfWidth) {
    const QPointF tip = path.currentPosition();
    QLineF shaft(tip, tip - QPointF(0, 1));
    for (int at = path.elementCount() - 2; at >= 0 && shaft.length() < 4; --at)
      shaft.setP2(path.elementAt(at));
    const QPointF back = (shaft.p2() - tip) / std::max(shaft.length(), 0.01) * halfWidth;
    const QPointF side(-back.y(), back.x());
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawPolygon(
        QList<QPointF>{tip - back * 0.3, tip + back * 2 + side, tip + back * 2 - side});
  }

  void paintLabel(const Link& link) {
    if (link.labelRect.isNull()) return;
    const QColor colour = theme().of(link.tone);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(mix(backdropOf(link), colour, link.tone == Tone::Unknown ? 0.1 : 0));
    painter_.drawRoundedRect(link.labelRect, 4, 4);
    write(link.labelRect, Qt::AlignHCenter, link.label, style_.detail, colour);
  }

  void write(const QRectF& rect, Qt::Alignment alignment, const QString& text, const QFont& font,
             const QColor& colour) {
    painter_.setFont(font);
    painter_.setPen(colour);
    const int flags = Qt::TextSingleLine | Qt::TextDontClip;
    painter_.drawText(rect, (alignment | Qt::AlignVCenter).toInt() | flags, text);
  }

  static QColor hueOf(const GraphBox& box) {
    if (box.mark == Mark::Removed) return theme().bad;
    return box.kind == BoxKind::Op ? theme().of(box.family) : theme().edge;
  }

  void paintBox(const GraphBox& box) {
    const QColor hue = hueOf(box);
    const bool ghost = box.mark == Mark::Removed;
    painter_.setOpacity(isFaded(box) && !ghost ? kFaded : 1);
    if (zoom_ < kZoomForTitles) {
      const QColor marked = box.mark == Mark::Added ? theme().good : hue;
      const bool pale = ghost || box.kind == BoxKind::Stub || box.kind == BoxKind::Block;
      painter_.fillRect(box.rect, pale ? theme().tint(hue, 0.35) : marked);
    } else {
      paintCard(box, hue);
      paintTexts(box, hue);
      if (box.mark != Mark::None) paintMark(box);
    }
    if (box.isOrigin) paintRing(box, theme().unknown, 0);
  }

  void paintCard(const GraphBox& box, const QColor& hue) {
    const bool ghost = box.mark == Mark::Removed;
    const bool round = box.kind == BoxKind::Port || box.kind == BoxKind::Stub;
    const double radius = round ? std::min(box.rect.height(), BoxStyle::kTitleHeight) / 2 : kRadius;
    const bool hollow = ghost || box.kind == BoxKind::Stub;
    QPen pen(theme().tint(hue, 0.65), 1, hollow ? Qt::DashLine : Qt::SolidLine);
    if (box.mark == Mark::Added) pen = QPen(theme().good, 1.5);
    painter_.setPen(pen);
    painter_.setBrush(theme().tint(hue, hollow || box.kind == BoxKind::Block ? 0.02 : 0.15));
    if (box.inside && box.kind == BoxKind::Op)
      painter_.drawRoundedRect(box.rect.translated(3, 3), radius, radius);
    painter_.drawRoundedRect(box.rect, radius, radius);
    if (box.kind != BoxKind::Block) return;
    const double y = box.rect.top() + BoxStyle::kTitleHeight;
    painter_.drawLine(QPointF(box.rect.left(), y), QPointF(box.rect.right(), y));
  }

  void paintTexts(const GraphBox& box, const QColor& hue) {
    QRectF title = box.rect.adjusted(BoxStyle::kPadding, 0, -BoxStyle::kPadding, 0);
    title.setHeight(std::min(title.height(), BoxStyle::kTitleHeight));
    QFont font = style_.titleOf(box);
    font.setStrikeOut(box.mark == Mark::Removed);
    QColor ink = mix(hue, theme().text, box.kind == BoxKind::Op ? 0.45 : 0.8);
    if (box.kind == BoxKind::Stub || box.mark == Mark::Removed) ink = theme().muted;
    if (zoom_ < kZoomForDetail) return paintTitleAlone(box, font, ink);

    if (box.inside) {
      write(title, Qt::AlignRight, "›", style_.title, theme().accent);
      title.setRight(title.right() - BoxStyle::kEnterWidth);
    }
    const bool alone = box.name.isEmpty() && box.lines.empty();
    write(title, alone ? Qt::AlignHCenter : Qt::AlignLeft, box.title, font, ink);
    write(title, Qt::AlignRight, box.name, style_.detail, theme().muted);
    for (size_t index = 0; index < box.lines.size(); ++index) {
      const BoxLine& line = box.lines[index];
      const QRectF rect = BoxStyle::lineRect(box, index);
      if (line.node != NodeId::None && line.node == emphasis_.selected)
        painter_.fillRect(rect.adjusted(1, 0, -1, 0), theme().tint(theme().accent, 0.18));
      write(rect.translated(BoxStyle::kPadding, 0), Qt::AlignLeft, line.text, style_.linesOf(box),
            theme().of(line.tone));
    }
  }

  /// As large as the box allows, so that it can still be read from afar.
  void paintTitleAlone(const GraphBox& box, QFont font, const QColor& ink) {
    const double room = box.rect.width() - BoxStyle::kPadding;
    const double width = std::max(QFontMetricsF(font).horizontalAdvance(box.title), 1.0);
    font.setPixelSize(static_cast<int>(font.pixelSize() * std::clamp(room / width, 1.0, 1.6)));
    write(box.rect, Qt::AlignHCenter, box.title, font, ink);
  }

  void paintMark(const GraphBox& box) {
    const QRectF badge = QRectF(-6, -6, 14, 14).translated(box.rect.topLeft());
    painter_.setPen(QPen(theme().canvas, 1.5));
    painter_.setBrush(theme().of(toneOf(box.mark)));
    painter_.drawEllipse(badge);
    write(badge, Qt::AlignHCenter, signOf(box.mark), style_.title, theme().surface);
  }

  void paintRing(const GraphBox& box, const QColor& colour, double distance) {
    painter_.setPen(QPen(colour, stroke(2.2, 2)));
    painter_.setBrush(Qt::NoBrush);
    const double radius = (box.kind == BoxKind::Port ? 13 : kRadius) + distance;
    painter_.drawRoundedRect(grown(box.rect, distance), radius, radius);
  }

  QPainter& painter_;
  const Diagram& diagram_;
  const Emphasis& emphasis_;
  double zoom_;
  const GraphBox* selected_;
  BoxStyle style_;
  std::vector<const GraphBox*> boxes_;
  std::vector<const Link*> links_;
};

}  // namespace

int Emphasis::partitionOf(const GraphBox& box) const {
  if (box.partition >= 0 || box.kind != BoxKind::Op || box.mark == Mark::Removed)
    return box.partition;
  const auto found = predictedPartitions.find(box.node);
  return found == predictedPartitions.end() ? -1 : found->second;
}

void paintDiagram(QPainter& painter, const Diagram& diagram, const Emphasis& emphasis,
                  const QRectF& visible, double zoom) {
  DiagramPainter(painter, diagram, emphasis, visible, zoom).paint();
}

void paintLegend(QPainter& painter, const Diagram& diagram, const Emphasis& emphasis,
                 const QRect& area) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(diagram.boxes, test); };
  std::vector<std::pair<QColor, QString>> entries;
  if (any([&](const GraphBox& box) { return emphasis.partitionOf(box) >= 0; }))
    entries.emplace_back(partitionColour(0), "offloaded");
  if (any([](const GraphBox& box) { return box.fusedGroup != NodeId::None; }))
    entries.emplace_back(fusedColour(), "fused");
  if (any([](const GraphBox& box) { return box.isOrigin; }))
    entries.emplace_back(theme().unknown, "unknown size");
  if (any([](const GraphBox& box) {
        return !box.lines.empty() && box.kind == BoxKind::Op &&
               box.lines.front().tone == Tone::Warning;
      }))
    entries.emplace_back(theme().warning, "unbound parameter");
  if (diagram.degraded) entries.emplace_back(theme().bad, "plain layout: Graphviz gave up");

  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(uiFont(11));
  QRectF chip(area.left() + 8, area.bottom() - 26, 0, 19);
  for (const auto& [colour, text] : entries) {
    chip.setWidth(painter.fontMetrics().horizontalAdvance(text) + 28);
    painter.setPen(theme().border);
    painter.setBrush(theme().surface);
    painter.drawRoundedRect(chip.translated(0.5, 0.5), 5, 5);
    painter.setPen(colour.darker(120));
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(chip.left() + 6.5, chip.top() + 5.5, 9, 9), 2, 2);
    painter.setPen(theme().muted);
    painter.drawText(chip.adjusted(21, 1, 0, 0), Qt::AlignVCenter, text);
    chip.translate(0, -22);
  }
}

}  // namespace irscope
