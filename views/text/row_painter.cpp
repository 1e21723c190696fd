#include "views/text/row_painter.h"

#include <QPainter>

#include <algorithm>

#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/text/token_colours.h"

namespace irscope {
namespace {

constexpr double kSignWidth = 13;
constexpr double kFadeWidth = 20;
constexpr int kFadeSteps = 4;
constexpr size_t kMaxBytesBeforeOp = 1000;

/// The names of sizes give way before any size is left out: "f32[batch…,seque…,384]".
std::string fittedType(const Type& type, qsizetype columns) {
  QString text = qstr(type.toString());
  for (qsizetype length = 9; type.dims && length >= 3 && text.size() > columns; length -= 2)
    text = qcat(nameOf(type.dtype), '[',
                join(*type.dims, ",",
                     [&](Dim dim) {
                       return dim.isStatic() ? dim.brief()
                                             : abridged(qstr(dim.brief()), length).toStdString();
                     }),
                ']');
  return oneLine(abridged(text, std::max<qsizetype>(columns, 4)).toStdString());
}

/// What the nodes that begin on a row have to show in its margin.
struct RowFacts {
  Mark mark = Mark::None;
  bool isSelected = false;
  bool isOrigin = false;
  bool isLit = false;
  /// The first result type with a `?`.
  const Type* unknown = nullptr;
  bool isUnreadable = false;
  /// The first op that has a type.
  const Node* typed = nullptr;
};

RowFacts factsOf(const Snapshot& snapshot, const TextRows::Row& row, const TextDisplay& display) {
  const auto isLit = [&](NodeId node) { return std::ranges::binary_search(display.lit, node); };
  if (row.removed) return {.mark = Mark::Removed, .isLit = isLit(row.removed->node)};
  RowFacts facts;
  const Span* around = row.listing->spanAt(row.start());
  facts.isUnreadable = around && around->kind == SpanKind::Unreadable;
  for (const Span& span : TextRows::spansOn(row)) {
    facts.isUnreadable |= span.kind == SpanKind::Unreadable;
    const Node* node = snapshot.module().find(span.node);
    if (span.kind != SpanKind::Definition || !node) continue;
    if (facts.mark == Mark::None) facts.mark = snapshot.markOf(span.node);
    facts.isSelected |= span.node == display.selected;
    facts.isLit |= isLit(span.node);
    if (!facts.typed && node->isOp() && !node->results.empty() && node->results[0].type.isTyped())
      facts.typed = node;
    if (!node->isOp() || !node->isDynamic()) continue;
    facts.isOrigin |= snapshot.originAt(span.node) != nullptr;
    for (const Result& result : node->results)
      if (!facts.unknown && result.type.hasUnknown()) facts.unknown = &result.type;
  }
  return facts;
}

/// A few words over the end of a row.
struct Chip {
  std::string text;
  QColor ink;
  QColor ground;
  QRectF rect;
  bool cutsText = false;
};

QColor groundOf(const RowFacts& facts) {
  if (facts.isSelected) return theme().tint(theme().accent, 0.15);
  if (facts.isLit) return theme().tint(theme().warning, 0.18);
  if (facts.isOrigin) return theme().tint(theme().unknown, 0.1);
  if (facts.mark == Mark::None) return theme().surface;
  return theme().tint(theme().of(toneOf(facts.mark)), facts.mark == Mark::Changed ? 0.06 : 0.1);
}

class RowPainter {
 public:
  RowPainter(QPainter& painter, Typesetter& typesetter, const TextRows::Row& row,
             const TextDisplay& display, const QRectF& rect)
      : painter_(painter),
        typesetter_(typesetter),
        row_(row),
        display_(display),
        rect_(rect),
        line_(row.text()) {
    from_ = byteOf(line_, display.firstColumn);
    const auto columns = static_cast<size_t>(rect.width() / display.characterWidth) + 1;
    to_ = from_ + byteOf(line_.substr(from_), columns);
  }

  void paintBackground(const RowFacts& facts) {
    if (facts.isUnreadable && !facts.isSelected)
      painter_.fillRect(rect_, QBrush(theme().tint(theme().bad, 0.2), Qt::BDiagPattern));
    else if (const QColor ground = groundOf(facts); ground != theme().surface)
      painter_.fillRect(rect_, ground);
  }

  void paintGutter(const RowFacts& facts) {
    const QRectF sign(display_.gutter - TextDisplay::kFoldWidth - kSignWidth, rect_.top(),
                      kSignWidth + 2, rect_.height());
    if (!row_.removed) {
      const std::string number = cat(row_.listing->lineNumber(row_.line));
      typesetter_.add(
          number,
          {sign.left() - display_.characterWidth * static_cast<double>(number.size()), baseline()},
          facts.isSelected ? theme().accent : theme().edge, false);
    }
    if (facts.unknown)
      painter_.fillRect(QRectF(0, rect_.top(), 2, rect_.height()), theme().unknown);

    const auto write = [&](const QString& text, Tone tone) {
      typesetter_.add(text.toStdString(),
                      {sign.center().x() - display_.characterWidth / 2, baseline()},
                      theme().of(tone), true);
    };
    if (facts.isUnreadable) return write("!", Tone::Bad);
    if (facts.isOrigin) return write("?", Tone::Unknown);
    write(signOf(facts.mark), toneOf(facts.mark));
  }

  void paintFoldSign() {
    const QPointF centre(display_.gutter - TextDisplay::kFoldWidth / 2.0 - 0.5, rect_.center().y());
    const bool isFolded = row_.folded > 0;
    std::array corners{QPointF(-3, -1.5), QPointF(0, 1.5), QPointF(3, -1.5)};
    for (QPointF& corner : corners) corner = centre + (isFolded ? corner.transposed() : corner);
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(QPen(isFolded ? theme().accent : theme().edge, 1.3));
    painter_.drawPolyline(corners.data(), corners.size());
    painter_.setRenderHint(QPainter::Antialiasing, false);
  }

  void paintHighlights() {
    for (const Span& span : TextRows::spansOn(row_))
      if (span.kind == SpanKind::Use && span.node == display_.selected)
        highlight({span.begin, span.end}, theme().tint(theme().accent, 0.2));
    auto match =
        std::ranges::upper_bound(display_.matches, row_.start() + from_, {}, &TextRange::end);
    for (; match != display_.matches.end() && match->begin < row_.start() + to_; ++match)
      highlight(*match, theme().tint(QColor(250, 200, 20), 0.35));
    highlight(display_.marked, theme().tint(theme().accent, 0.36));
  }

  void paintTokens(const Syntax& syntax) {
    for (const Token& token : lexLine(line_, syntax, from_, to_)) {
      const size_t begin = std::max(token.begin, from_);
      typesetter_.add(
          line_.substr(begin, std::min(token.end, to_) - begin), {xOf(begin), baseline()},
          row_.removed ? mix(theme().muted, theme().bad, 0.4) : colourOf(token.kind, theme()),
          isStrong(token.kind));
    }
    const size_t indent = std::max(line_.find_first_not_of(" \t"), from_);
    if (!row_.removed || indent >= to_) return;
    painter_.setPen(theme().tint(theme().bad, 0.6));
    const double y = rect_.center().y();
    painter_.drawLine(QPointF(xOf(indent), y), QPointF(xOf(to_), y));
  }

  /// The type of a line that runs out of sight stands at the edge, and its op too if need be.
  std::optional<Chip> chipFor(const RowFacts& facts, bool isBrief) const {
    if (row_.folded > 0)
      return chipAt(xOf(to_) + 8, cat("… ", counted(static_cast<int64_t>(row_.folded), "line")),
                    theme().accent, theme().tint(theme().accent, 0.12));
    if (!facts.typed) return std::nullopt;
    const auto room =
        static_cast<qsizetype>((rect_.width() - display_.gutter) / display_.characterWidth);
    const size_t edge =
        from_ + byteOf(line_.substr(from_, to_ - from_), std::max<qsizetype>(room, 0));
    const size_t ownType = isBrief ? line_.rfind(" : ") : std::string_view::npos;
    if (edge >= std::min(line_.find("  // ", ownType), line_.size())) return std::nullopt;
    const Type& type = facts.unknown ? *facts.unknown : facts.typed->results[0].type;
    std::string text = fittedType(type, room * 2 / 5);
    const std::string_view start = line_.substr(0, kMaxBytesBeforeOp);
    const size_t equals = start.find(" = ");
    const size_t op = start.find(facts.typed->op, equals == std::string_view::npos ? 0 : equals);
    const bool isOpCovered =
        op != std::string_view::npos && op + facts.typed->op.size() + text.size() + 2 > edge;
    // Relax writes the type first.
    if (!isOpCovered && !facts.unknown && from_ == 0 && start.find(": ") < equals &&
        equals != std::string_view::npos)
      return std::nullopt;
    if (isOpCovered)
      text = abridged(qstr(facts.typed->op), room * 2 / 5).toStdString() + ' ' + text;
    Chip chip =
        chipAt(rect_.right(), text, type.isDynamic() ? theme().of(toneOf(type)) : theme().type,
               mix(groundOf(facts), theme().text, 0.055));
    if (ownType >= from_ && ownType < edge)
      chip.rect.setLeft(std::min(chip.rect.left(), xOf(ownType)));
    const size_t covered = edge - std::min(edge - from_, text.size() + 2);
    chip.cutsText = covered < ownType && line_.substr(covered, 2) != "  ";
    return chip;
  }

 private:
  double baseline() const { return rect_.bottom() - 5; }

  /// From `left` on, unless it would not fit there.
  Chip chipAt(double left, const std::string& text, const QColor& ink, const QColor& ground) const {
    const double width =
        (static_cast<double>(columnOf(text, text.size())) + 1.5) * display_.characterWidth;
    return {text,
            ink,
            ground,
            {std::min(left, rect_.right() - width), rect_.top(), width, rect_.height()}};
  }

  double xOf(size_t byte) const {
    const size_t column = columnOf(line_.substr(from_), byte - from_);
    return display_.gutter + static_cast<double>(column) * display_.characterWidth;
  }

  void highlight(TextRange range, const QColor& colour) {
    const size_t start = row_.start();
    range = {std::max(range.begin, start + from_), std::min(range.end, start + to_)};
    if (range.empty()) return;
    const QPointF corner(xOf(range.begin - start), rect_.top());
    painter_.fillRect(QRectF(corner, QPointF(xOf(range.end - start), rect_.bottom())), colour);
  }

  QPainter& painter_;
  Typesetter& typesetter_;
  const TextRows::Row& row_;
  const TextDisplay& display_;
  QRectF rect_;
  std::string_view line_;
  /// The bytes that are in sight.
  size_t from_ = 0;
  size_t to_ = 0;
};

}  // namespace

void paintRows(QPainter& painter, Typesetter& typesetter, const TextRows& rows, size_t first,
               const TextDisplay& display, const QRectF& area) {
  std::vector<Chip> chips;
  QRectF rect(area.topLeft(), QSizeF(area.width(), TextDisplay::kRowHeight));
  for (size_t index = first; index < rows.size() && rect.top() < area.bottom(); ++index) {
    const TextRows::Row row = rows[index];
    const RowFacts facts = factsOf(*rows.snapshot(), row, display);
    RowPainter rowPainter(painter, typesetter, row, display, rect);
    rowPainter.paintBackground(facts);
    rowPainter.paintGutter(facts);
    if (!row.removed && rows.canFold(row.line)) rowPainter.paintFoldSign();
    if (!row.removed) rowPainter.paintHighlights();
    rowPainter.paintTokens(syntaxOf(*rows.snapshot()));
    if (auto chip = rowPainter.chipFor(facts, rows.snapshot()->isBrief()))
      chips.push_back(std::move(*chip));
    rect.translate(0, TextDisplay::kRowHeight);
  }
  typesetter.flush(painter);
  for (const Chip& chip : chips) {
    painter.fillRect(chip.rect, chip.ground);
    const QPointF start = chip.rect.bottomLeft() + QPointF(display.characterWidth, -5);
    typesetter.add(chip.text, start, chip.ink, false);
    if (!chip.cutsText) continue;
    // The line fades out, so that half a word does not read as a whole one.
    const QRectF end(chip.rect.topLeft() - QPointF(kFadeWidth, 0),
                     QSizeF(kFadeWidth, chip.rect.height()));
    for (int step = 0; step < kFadeSteps; ++step) {
      QColor veil = chip.ground;
      veil.setAlphaF(0.35F);
      painter.fillRect(end.adjusted(kFadeWidth * step / kFadeSteps, 0, 0, 0), veil);
    }
  }
  typesetter.flush(painter);
}

}  // namespace irscope
