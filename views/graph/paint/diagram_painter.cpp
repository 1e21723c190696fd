#include "views/graph/paint/diagram_painter.h"

#include <QPainter>

#include <algorithm>
#include <array>

#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/graph/diagram/box_style.h"

namespace irscope {
namespace {

constexpr double kZoomForDetail = 0.55;
constexpr double kZoomForCurves = 0.1;
constexpr double kRadius = 6;
constexpr double kFaded = 0.35;
constexpr double kMaxBridgedGap = 70;

QRectF grown(const QRectF& rect, double by) { return rect.adjusted(-by, -by, by, by); }

class DiagramPainter {
 public:
  DiagramPainter(QPainter& painter, const Picture& picture, const QRectF& visible, double zoom)
      : painter_(painter),
        picture_(picture),
        diagram_(picture.diagram),
        theme_(picture.theme),
        zoom_(zoom),
        selected_(diagram_.boxOf(picture.selected)),
        // Labels and hulls reach beyond their boxes.
        boxes_(diagram_.boxBands.meeting(visible.adjusted(-80, -20, 80, 20))),
        links_(diagram_.linkBands.meeting(visible.adjusted(-120, -20, 120, 20))) {}

  void paint() {
    painter_.setRenderHint(QPainter::Antialiasing, zoom_ >= kZoomForTitles);
    paintHulls(
        12, [&](const GraphBox& box) { return picture_.lookOf(box).partition; },
        [&](int partition) { return picture_.partitionColour(partition); });
    paintHulls(
        6, [](const GraphBox& box) { return box.group; },
        [&](int group) { return colourOfGroup(group); });
    painter_.setRenderHint(QPainter::Antialiasing, zoom_ >= kZoomForCurves);
    for (const uint32_t link : links_) paintLink(diagram_.links[link]);
    if (zoom_ >= kZoomForDetail)
      for (const uint32_t link : links_) paintLabel(diagram_.links[link]);
    for (const uint32_t box : boxes_) paintBox(diagram_.boxes[box]);
    if (selected_) paintRing(*selected_, theme_.accent, 3.5);
    if (zoom_ >= kZoomForTitles)
      for (const uint32_t box : boxes_) paintBadges(diagram_.boxes[box]);
  }

 private:
  QColor colourOfGroup(int group) const {
    return picture_.groupColour(diagram_.groups[group].kind, group);
  }

  /// Opaque blobs around a group's boxes and along its links, which merge into one shape.
  void paintHulls(double margin, const auto& groupOf, const auto& colourFor) {
    const bool isFine = zoom_ >= kZoomForTitles;
    for (const uint32_t index : boxes_) {
      const GraphBox& box = diagram_.boxes[index];
      const int group = groupOf(box);
      if (group < 0) continue;
      const QRectF slot = BoxStyle::slotOf(box);
      if (!isFine) {
        painter_.fillRect(slot.adjusted(-2 * margin, -22, 2 * margin, 22), colourFor(group));
        continue;
      }
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(colourFor(group));
      painter_.drawRoundedRect(grown(slot, margin), kRadius + margin, kRadius + margin);
    }
    if (!isFine) return;
    for (const uint32_t index : links_) {
      const Link& link = diagram_.links[index];
      const GraphBox& from = diagram_.boxes[link.from];
      const GraphBox& to = diagram_.boxes[link.to];
      const int group = groupOf(from);
      if (group < 0 || group != groupOf(to)) continue;
      if (!paintBridge(from.rect, BoxStyle::slotOf(to), margin, colourFor(group)))
        painter_.strokePath(link.path,
                            QPen(colourFor(group), 2 * margin + 8, Qt::SolidLine, Qt::FlatCap));
    }
  }

  /// Fills the gap between two boxes, if they are in neighbouring rows.
  bool paintBridge(const QRectF& upper, const QRectF& lower, double margin, const QColor& colour) {
    const double gap = lower.top() - upper.bottom();
    if (gap < 0 || gap > kMaxBridgedGap) return false;
    const QRectF above = upper.adjusted(-margin, 0, margin, -kRadius);
    const QRectF below = lower.adjusted(-margin, kRadius, margin, 0);
    const QPointF pull(0, (below.top() - above.bottom()) / 2);
    QPainterPath bridge(above.bottomLeft());
    bridge.cubicTo(above.bottomLeft() + pull, below.topLeft() - pull, below.topLeft());
    bridge.lineTo(below.topRight());
    bridge.cubicTo(below.topRight() - pull, above.bottomRight() + pull, above.bottomRight());
    painter_.fillPath(bridge, colour);
    return true;
  }

  /// The colour behind the start of a link.
  QColor backdropOf(const Link& link) const {
    const GraphBox& from = diagram_.boxes[link.from];
    const GraphBox& to = diagram_.boxes[link.to];
    if (from.group >= 0 && from.group == to.group) return colourOfGroup(from.group);
    const int partition = picture_.lookOf(from).partition;
    return partition >= 0 && partition == picture_.lookOf(to).partition
               ? picture_.partitionColour(partition)
               : theme_.canvas;
  }

  bool isFaded(const Link& link) const {
    return picture_.lookOf(diagram_.boxes[link.from]).isFaded ||
           picture_.lookOf(diagram_.boxes[link.to]).isFaded;
  }

  QColor faded(const QColor& colour, bool isFaded) const {
    return isFaded ? mix(theme_.canvas, colour, kFaded) : colour;
  }

  /// A hairline where it would be no wider, because Qt draws those ten times as fast.
  QPen penFor(const QColor& colour, double width) const {
    return {colour, width * zoom_ <= 1.25 && zoom_ < 1 ? 0 : width, Qt::SolidLine, Qt::FlatCap};
  }

  void paintLink(const Link& link) {
    const GraphBox& from = diagram_.boxes[link.from];
    const GraphBox& to = diagram_.boxes[link.to];
    const bool isUnknown = link.tone == Tone::Unknown;
    QColor colour =
        faded(isUnknown ? theme_.unknown : theme_.edge, isFaded(link) || link.isOfSizes);
    double width = isUnknown ? 1.6 : 1.2;
    if (link.isGhost) {
      colour = mix(theme_.canvas, theme_.bad, 0.45);
    } else if (picture_.lookOf(from).isOnPath && picture_.lookOf(to).isOnPath) {
      const bool isTrace = picture_.emphasis.path.empty();
      colour = isTrace ? theme_.accent : theme_.unknown;
      width = isTrace ? 1.8 : 3;
      if (!isTrace && zoom_ >= kZoomForTitles)
        painter_.strokePath(link.path, QPen(mix(theme_.canvas, colour, 0.2), 10));
    } else if (&from == selected_ || &to == selected_) {
      colour = isUnknown ? theme_.unknown : theme_.accent;
      width = 2;
    }

    if (zoom_ < kZoomForCurves) {
      painter_.setPen(QPen(colour, 0));
      painter_.drawLine(QPointF(link.path.elementAt(0)), link.path.currentPosition());
      return;
    }
    QPen pen = penFor(colour, width);
    if (link.isGhost && zoom_ >= kZoomForTitles) pen.setStyle(Qt::DashLine);
    painter_.strokePath(link.path, pen);
    if (zoom_ >= kZoomForTitles) paintArrowhead(link.path, colour, 2.4 + width * 0.8);
  }

  void paintArrowhead(const QPainterPath& path, const QColor& colour, double halfWidth) {
    const QPointF tip = path.currentPosition();
    QLineF shaft(tip, tip - QPointF(0, 1));
    for (int at = path.elementCount() - 2; at >= 0 && shaft.length() < 4; --at)
      shaft.setP2(path.elementAt(at));
    const QPointF back = (shaft.p2() - tip) / std::max(shaft.length(), 0.01) * halfWidth;
    const QPointF side(-back.y(), back.x());
    const std::array corners{tip - back * 0.3, tip + back * 2 + side, tip + back * 2 - side};
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawConvexPolygon(corners.data(), corners.size());
  }

  void paintLabel(const Link& link) {
    if (link.labelRect.isNull()) return;
    const QColor colour =
        faded(theme_.of(link.tone), picture_.lookOf(diagram_.boxes[link.from]).isFaded);
    if (link.tone == Tone::Unknown) {
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(mix(backdropOf(link), colour, 0.1));
      painter_.drawRoundedRect(link.labelRect, 4, 4);
    } else {
      painter_.fillRect(link.labelRect.adjusted(2, 1, -2, -1), backdropOf(link));
    }
    const QRectF shape = link.labelRect.adjusted(0, 0, -BoxStyle::markWidthOf(link), 0);
    write(shape, Qt::AlignHCenter, link.label, Face::Detail, colour);
    if (link.quantisedTo.isEmpty()) return;
    const QRectF mark(shape.topRight(), link.labelRect.bottomRight());
    const QColor hue = theme_.of(Family::Quantization);
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(theme_.tint(hue, 0.3));
    painter_.drawRoundedRect(mark, 4, 4);
    write(mark, Qt::AlignHCenter, link.quantisedTo, Face::Detail, mix(hue, theme_.text, 0.6));
  }

  void paintStepper(const QRectF& row, const QString& text, const QColor& ink) {
    const QRectF rect = BoxStyle::stepperRect(row);
    painter_.setPen(penFor(theme_.border, 1));
    painter_.setBrush(theme_.surface);
    painter_.drawRoundedRect(QRectF(rect.left(), rect.center().y() - 8, rect.width(), 16), 8, 8);
    const QRectF inner = rect.adjusted(7, -1, -7, -1);
    write(inner, Qt::AlignLeft, "‹", Face::Title, theme_.accent);
    write(inner, Qt::AlignRight, "›", Face::Title, theme_.accent);
    write(rect, Qt::AlignHCenter, text, Face::Detail, ink);
  }

  void write(const QRectF& rect, Qt::AlignmentFlag alignment, const QString& text, Face face,
             const QColor& colour) {
    if (text.isEmpty()) return;
    const QFont& font = fonts_[static_cast<size_t>(face)];
    const double spare = alignment == Qt::AlignLeft ? 0 : rect.width() - widthOf(text, face);
    painter_.setFont(font);
    painter_.setPen(colour);
    painter_.drawText(QPointF(rect.left() + (alignment == Qt::AlignRight ? spare : spare / 2),
                              rect.center().y() + font.pixelSize() * 0.35),
                      text);
  }

  struct Inks {
    QColor fill, outline, title, detail;
  };

  Inks inksOf(const GraphBox& box) const {
    const QColor hue = picture_.hueOf(box);
    const BoxLook& look = picture_.lookOf(box);
    const bool isHollow = box.isGhost || box.kind == BoxKind::Stub;
    Inks inks{theme_.tint(hue, isHollow || box.kind == BoxKind::Block ? 0.02 : 0.15),
              theme_.tint(hue, 0.65),
              isHollow ? theme_.muted : mix(hue, theme_.text, holdsOps(box) ? 0.45 : 0.8),
              theme_.muted};
    if (look.heat >= 0) {
      const QColor ink = qGray(hue.rgb()) < 140 ? QColor(Qt::white) : lightTheme().text;
      inks = {hue, mix(hue, theme_.text, 0.25), ink, mix(hue, ink, 0.8)};
    }
    if (box.mark == Mark::Added) inks.outline = theme_.good;
    for (QColor* ink : {&inks.fill, &inks.outline, &inks.title, &inks.detail})
      *ink = faded(*ink, look.isFaded);
    return inks;
  }

  void paintBox(const GraphBox& box) {
    const BoxLook& look = picture_.lookOf(box);
    if (zoom_ < kZoomForTitles) {
      painter_.fillRect(box.rect, picture_.solidOf(box));
    } else {
      const Inks inks = inksOf(box);
      if (box.tabs > 0) paintTabs(box);
      paintCard(box, inks);
      zoom_ < kZoomForDetail ? paintTitleAlone(box, inks.title) : paintTexts(box, inks);
    }
    if (box.isOrigin) paintRing(box, theme_.unknown, 0);
    if (look.isFound || look.isLit)
      paintRing(box, *picture_.beaconOf(box), &box == selected_ ? 7 : 3.5);
  }

  void paintBadges(const GraphBox& box) {
    const BoxLook& look = picture_.lookOf(box);
    if (box.mark != Mark::None) paintMark(box);
    if (look.heat >= 0 && zoom_ >= kZoomForDetail) paintValue(box, look.value);
    if (look.judged > 0 && zoom_ >= kZoomForDetail) paintShare(box, look);
  }

  void paintShare(const GraphBox& box, const BoxLook& look) {
    QString text = qcat(look.offloaded, " of ", look.judged, " ops offloaded");
    QColor ink = theme_.warning;
    if (look.offloaded == 0 || look.offloaded == look.judged) {
      text = look.offloaded == 0 ? "on the CPU" : "offloaded";
      ink = look.offloaded == 0 ? theme_.bad : theme_.good;
    }
    // On the top edge, beside the value if there is one; but not over a tab.
    QRectF chip(0, 0, widthOf(text, Face::Detail) + 10, 14);
    const QString value = look.heat >= 0 ? picture_.emphasis.format(look.value) : QString();
    chip.moveBottomRight(box.rect.topRight() +
                         QPointF(value.isEmpty() ? 8 : -6 - widthOf(value, Face::Detail), 4));
    if (box.tabs > 0) chip.moveTopRight(box.rect.bottomRight() + QPointF(8, -8));
    paintChip(chip, text, theme_.tint(ink, 0.5), ink);
  }

  void paintChip(const QRectF& chip, const QString& text, const QColor& outline,
                 const QColor& ink) {
    painter_.setPen(penFor(outline, 1));
    painter_.setBrush(theme_.surface);
    painter_.drawRoundedRect(chip, 4, 4);
    write(chip, Qt::AlignHCenter, text, Face::Detail, ink);
  }

  void paintTabs(const GraphBox& box) {
    for (int index = box.group; index >= 0; index = diagram_.groups[index].parent) {
      const BoxGroup& group = diagram_.groups[index];
      if (group.box != diagram_.indexOfBox(box)) continue;
      const QRectF tab = BoxStyle::tabRect(box, group.tab).adjusted(0, 0, 0, -2);
      painter_.setPen(Qt::NoPen);
      painter_.setBrush(mix(colourOfGroup(index), theme_.text, 0.1));
      painter_.drawRoundedRect(tab, 4, 4);
      const QRectF room = tab.adjusted(6, 0, -BoxStyle::kPadding, 0);
      write(room, Qt::AlignLeft, group.title, Face::Detail, theme_.text);
      write(room, Qt::AlignRight, "−", Face::Title, theme_.accent);
      if (group.stepsThrough)
        paintStepper(tab, qcat(*group.copy + 1, " of ", group.copies), theme_.text);
    }
  }

  void paintCard(const GraphBox& box, const Inks& inks) {
    const bool isRound = box.kind == BoxKind::Port || box.kind == BoxKind::Stub || box.isPill;
    const double radius =
        isRound ? std::min(box.rect.height(), BoxStyle::kTitleHeight) / 2 : kRadius;
    QPen pen = penFor(inks.outline, box.mark == Mark::Added ? 1.5 : 1);
    if (box.isGhost || box.kind == BoxKind::Stub) pen.setStyle(Qt::DashLine);
    painter_.setPen(pen);
    painter_.setBrush(inks.fill);
    if (BoxStyle::hasSign(box) && (holdsOps(box) || box.isPill))
      painter_.drawRoundedRect(box.rect.translated(3, 3), radius, radius);
    painter_.drawRoundedRect(box.rect, radius, radius);
    if (box.kind != BoxKind::Block) return;
    const double y = box.rect.top() + BoxStyle::kTitleHeight;
    painter_.drawLine(QPointF(box.rect.left(), y), QPointF(box.rect.right(), y));
  }

  void paintTexts(const GraphBox& box, const Inks& inks) {
    const BoxLook& look = picture_.lookOf(box);
    QRectF title = box.rect.adjusted(BoxStyle::kPadding, 0, -BoxStyle::kPadding, 0);
    title.setHeight(std::min(title.height(), BoxStyle::kTitleHeight));
    if (BoxStyle::hasSign(box)) {
      write(title, Qt::AlignRight, box.inside ? "›" : "+", Face::Title,
            look.heat >= 0 ? inks.title : faded(theme_.accent, look.isFaded));
      title.setRight(title.right() - BoxStyle::kSignWidth);
    }
    const bool isAlone = box.name.isEmpty() && box.lines.empty();
    write(title, isAlone ? Qt::AlignHCenter : Qt::AlignLeft, box.title, BoxStyle::titleOf(box),
          inks.title);
    if (box.mark == Mark::Removed && !isAlone)
      painter_.fillRect(
          QRectF(title.left(), title.center().y() + 0.5, widthOf(box.title, Face::Title), 1),
          inks.title);
    if (box.hasStepper)
      paintStepper(box.rect, box.name, theme_.muted);
    else
      write(title, Qt::AlignRight, box.name, Face::Detail, inks.detail);
    for (size_t index = 0; index < box.lines.size(); ++index) {
      const BoxLine& line = box.lines[index];
      const QRectF rect = BoxStyle::lineRect(box, index);
      if (line.node != NodeId::None && line.node == picture_.selected)
        painter_.fillRect(rect.adjusted(1, 0, -1, 0), theme_.tint(theme_.accent, 0.18));
      write(rect.translated(BoxStyle::kPadding, 0), Qt::AlignLeft, line.text,
            BoxStyle::linesOf(box),
            look.heat >= 0 ? inks.detail : faded(theme_.of(line.tone), look.isFaded));
    }
  }

  /// Larger if the box allows, so that it can still be read from afar. Each size costs a set of
  /// glyphs at every step of a zoom, so there are few.
  void paintTitleAlone(const GraphBox& box, const QColor& ink) {
    const Face face = BoxStyle::titleOf(box);
    for (const int pixels : {20, 16}) {
      const double width = widthOf(box.title, face) * pixels / fonts_[0].pixelSize();
      if (face != Face::Title || width > box.rect.width() - 6) continue;
      large_.setPixelSize(pixels);
      painter_.setFont(large_);
      painter_.setPen(ink);
      return painter_.drawText(box.rect.center() + QPointF(-width / 2, pixels * 0.35), box.title);
    }
    write(box.rect, Qt::AlignHCenter, box.title, face, ink);
  }

  void paintMark(const GraphBox& box) {
    const QRectF badge = QRectF(-6, -6, 14, 14).translated(box.rect.topLeft());
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(theme_.of(toneOf(box.mark)));
    painter_.drawEllipse(badge.adjusted(0.5, 0.5, -0.5, -0.5));
    write(badge.translated(0, -0.5), Qt::AlignHCenter, signOf(box.mark), Face::Title,
          theme_.surface);
  }

  void paintValue(const GraphBox& box, double value) {
    const QString text = picture_.emphasis.format(value);
    if (text.isEmpty()) return;
    QRectF chip(0, 0, widthOf(text, Face::Detail) + 10, 14);
    chip.moveBottomRight(box.rect.topRight() + QPointF(8, 4));
    paintChip(chip, text, theme_.border, theme_.text);
  }

  void paintRing(const GraphBox& box, const QColor& colour, double distance) {
    // From afar there may be thousands, and plain rectangles are quick.
    if (zoom_ < kZoomForTitles && &box != selected_)
      return painter_.fillRect(grown(box.rect, 1.5 / zoom_), colour);
    painter_.setPen(QPen(colour, std::max(2.2, 2 / zoom_)));
    painter_.setBrush(Qt::NoBrush);
    const double radius = (box.kind == BoxKind::Port || box.isPill ? 13 : kRadius) + distance;
    painter_.drawRoundedRect(grown(box.rect, distance), radius, radius);
  }

  QPainter& painter_;
  const Picture& picture_;
  const Diagram& diagram_;
  const Theme& theme_;
  double zoom_;
  const GraphBox* selected_;
  std::vector<uint32_t> boxes_;
  std::vector<uint32_t> links_;
  std::array<QFont, 3> fonts_{BoxStyle::fontOf(Face::Title), BoxStyle::fontOf(Face::Detail),
                              BoxStyle::fontOf(Face::Code)};
  QFont large_ = fonts_[0];
};

}  // namespace

void paintDiagram(QPainter& painter, const Picture& picture, const QRectF& visible, double zoom) {
  DiagramPainter(painter, picture, visible, zoom).paint();
}

}  // namespace irscope
