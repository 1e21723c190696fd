#include "views/text/row_painter.h"

#include <QPainter>

#include <algorithm>

#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/text/lexer.h"

namespace irscope {
namespace {

constexpr double kSignWidth = 16;

QColor colourOf(TokenKind kind) {
  switch (kind) {
    case TokenKind::Punctuation:
      return theme().muted;
    case TokenKind::Comment:
      return theme().edge;
    case TokenKind::Keyword:
    case TokenKind::Symbol:
      return theme().keyword;
    case TokenKind::Value:
      return theme().value;
    case TokenKind::Number:
      return theme().number;
    case TokenKind::String:
      return theme().string;
    case TokenKind::Type:
      return theme().type;
    case TokenKind::Unknown:
      return theme().unknown;
    case TokenKind::Plain:
    case TokenKind::Op:
      break;
  }
  return theme().text;
}

/// What the nodes that begin on a row have to show in its margin.
struct RowFacts {
  Mark mark = Mark::None;
  bool isSelected = false;
  bool isOrigin = false;
  /// The first result type with a `?`.
  const Type* unknown = nullptr;
  bool isUnreadable = false;
};

RowFacts factsOf(const Snapshot& snapshot, const TextRows::Row& row, NodeId selected) {
  if (row.removed) return {.mark = Mark::Removed};
  RowFacts facts;
  const Span* around = row.listing->spanAt(row.start());
  facts.isUnreadable = around && around->kind == SpanKind::Unreadable;
  for (const Span& span : TextRows::spansOn(row)) {
    facts.isUnreadable |= span.kind == SpanKind::Unreadable;
    const Node* node = snapshot.module().find(span.node);
    if (span.kind != SpanKind::Definition || !node) continue;
    if (facts.mark == Mark::None) facts.mark = snapshot.markOf(span.node);
    facts.isSelected |= span.node == selected;
    if (!node->isOp() || !node->isDynamic()) continue;
    facts.isOrigin |= snapshot.originAt(span.node) != nullptr;
    for (const Result& result : node->results)
      if (!facts.unknown && result.type.hasUnknown()) facts.unknown = &result.type;
  }
  return facts;
}

class RowPainter {
 public:
  RowPainter(QPainter& painter, const TextRows::Row& row, const TextDisplay& display,
             const QRectF& rect)
      : painter_(painter), row_(row), display_(display), rect_(rect), line_(row.text()) {
    from_ = byteOf(line_, display.firstColumn);
    const auto columns = static_cast<size_t>(rect.width() / display.characterWidth) + 1;
    to_ = from_ + byteOf(line_.substr(from_), columns);
  }

  void paintBackground(const RowFacts& facts) {
    if (facts.isSelected) {
      painter_.fillRect(rect_, theme().tint(theme().accent, 0.15));
    } else if (facts.isOrigin) {
      painter_.fillRect(rect_, theme().tint(theme().unknown, 0.1));
    } else if (facts.isUnreadable) {
      painter_.fillRect(rect_, QBrush(theme().tint(theme().bad, 0.2), Qt::BDiagPattern));
    } else if (facts.mark != Mark::None) {
      const double strength = facts.mark == Mark::Changed ? 0.06 : 0.1;
      painter_.fillRect(rect_, theme().tint(theme().of(toneOf(facts.mark)), strength));
    }
  }

  void paintGutter(const RowFacts& facts) {
    const QRectF sign(display_.gutter - kSignWidth, rect_.top(), kSignWidth, rect_.height());
    painter_.setFont(display_.font);
    painter_.setPen(facts.isSelected ? theme().accent : theme().edge);
    if (!row_.removed)
      painter_.drawText(QRectF(0, rect_.top(), sign.left(), rect_.height()),
                        Qt::AlignRight | Qt::AlignVCenter,
                        QString::number(row_.listing->lineNumber(row_.line)));
    if (facts.unknown)
      painter_.fillRect(QRectF(0, rect_.top(), 2, rect_.height()), theme().unknown);

    const auto write = [&](const QString& text, Tone tone) {
      painter_.setFont(uiFont(12, QFont::Bold));
      painter_.setPen(theme().of(tone));
      painter_.drawText(sign, Qt::AlignCenter, text);
    };
    if (facts.isUnreadable) return write("!", Tone::Bad);
    if (facts.isOrigin) return write("?", Tone::Unknown);
    write(signOf(facts.mark), toneOf(facts.mark));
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

  void paintTokens(Format format) {
    QFont strong = display_.font;
    strong.setWeight(QFont::DemiBold);
    for (const Token& token : lexLine(line_, format, from_, to_)) {
      const size_t begin = std::max(token.begin, from_);
      const size_t end = std::min(token.end, to_);
      const bool isStrong = token.kind == TokenKind::Op || token.kind == TokenKind::Unknown;
      painter_.setFont(isStrong ? strong : display_.font);
      painter_.setPen(row_.removed ? mix(theme().muted, theme().bad, 0.4) : colourOf(token.kind));
      painter_.drawText(QPointF(xOf(begin), rect_.bottom() - 5),
                        qstr(line_.substr(begin, end - begin)).replace('\t', ' '));
    }
    const size_t indent = std::max(line_.find_first_not_of(" \t"), from_);
    if (!row_.removed || indent >= to_) return;
    painter_.setPen(theme().tint(theme().bad, 0.6));
    const double y = rect_.center().y();
    painter_.drawLine(QPointF(xOf(indent), y), QPointF(xOf(to_), y));
  }

  /// Types come last, so in a narrow view the `?` would be out of sight: it is repeated at the
  /// edge.
  void paintHiddenUnknown(const Type& type) {
    if (to_ == line_.size() || line_.substr(from_, to_ - from_).find('?') != std::string_view::npos)
      return;
    const QString shape = abridged(qstr(type.shapeLabel()), 14);
    const QString label = shape.isEmpty() ? "?" : shape;
    painter_.setFont(uiFont(11, QFont::Medium));
    QRectF chip = rect_;
    chip.setLeft(rect_.right() - painter_.fontMetrics().horizontalAdvance(label) - 12);
    painter_.fillRect(chip, theme().tint(theme().unknown, 0.12));
    painter_.setPen(theme().unknown);
    painter_.drawText(chip, Qt::AlignCenter, label);
  }

 private:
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
  const TextRows::Row& row_;
  const TextDisplay& display_;
  QRectF rect_;
  std::string_view line_;
  /// The bytes that are in sight.
  size_t from_ = 0;
  size_t to_ = 0;
};

}  // namespace

void paintRow(QPainter& painter, const Snapshot& snapshot, const TextRows::Row& row,
              const TextDisplay& display, const QRectF& rect) {
  const RowFacts facts = factsOf(snapshot, row, display.selected);
  RowPainter rowPainter(painter, row, display, rect);
  rowPainter.paintBackground(facts);
  rowPainter.paintGutter(facts);
  if (!row.removed) rowPainter.paintHighlights();
  rowPainter.paintTokens(snapshot.timeline().format());
  if (facts.unknown) rowPainter.paintHiddenUnknown(*facts.unknown);
}

}  // namespace irscope
