#include "views/text/text_area.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <algorithm>
#include <climits>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/theme.h"
#include "views/text/lexer.h"

namespace irscope {
namespace {

constexpr int kRowHeight = TextDisplay::kRowHeight;
constexpr size_t kLongPreamble = 16;
constexpr size_t kMaxMatches = 100'000;

int clampedToInt(size_t count) { return static_cast<int>(std::min<size_t>(count, INT_MAX)); }

bool equalIgnoringCase(char a, char b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; };
  return lower(a) == lower(b);
}

/// The row of the first thing worth reading: the entry function may lie deep in its module, and its
/// first op below hundreds of constants.
size_t openingRow(const TextRows& rows) {
  const Module& module = rows.snapshot()->module();
  if (!module.entry()) return 0;
  const size_t header = rows.rowOf(module.entry()->id).value_or(0);
  const auto nodes = module.descendants(*module.entry());
  const auto op = std::ranges::find_if(nodes, &Node::isOp);
  const size_t first = op == nodes.end() ? header : rows.rowOf((*op)->id).value_or(header);
  if (first > header + kLongPreamble) return first - 2;
  return header < kLongPreamble / 2 ? 0 : header - 1;
}

}  // namespace

TextArea::TextArea(Selection& selection) : selection_(selection) {
  setAccessibleName("Text");
  setFrameShape(QFrame::NoFrame);
  viewport()->setCursor(Qt::IBeamCursor);
  display_.font = codeFont();
  display_.characterWidth = QFontMetricsF(display_.font).horizontalAdvance(QString(100, 'm')) / 100;

  auto* copy = new QAction("Copy", this);
  copy->setShortcut(QKeySequence::Copy);
  copy->setShortcutContext(Qt::WidgetShortcut);
  connect(copy, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(markedText()); });
  addAction(copy);
  setContextMenuPolicy(Qt::ActionsContextMenu);

  connect(&selection_, &Selection::stageShown, this, &TextArea::showStage);
  connect(&selection_, &Selection::selected, this, &TextArea::revealSelection);
}

void TextArea::showStage() {
  const TextRows before = std::exchange(rows_, TextRows(selection_.snapshot()));
  const auto top = static_cast<int64_t>(firstRow());
  const auto rowBefore = before.rowOf(std::exchange(display_.selected, selection_.node()));
  display_.marked = {};
  display_.matches.clear();

  const Listing& listing = rows_.listing();
  longestLine_ = 0;
  uint32_t lastNumber = 0;
  for (size_t line = 0; line < listing.lineCount(); ++line) {
    longestLine_ = std::max(longestLine_, listing.line(line).size());
    lastNumber = std::max(lastNumber, listing.lineNumber(line));
  }
  const auto digits = std::max<qsizetype>(QString::number(lastNumber).size(), 3);
  display_.gutter = qRound(static_cast<double>(digits) * display_.characterWidth) + 24;
  updateScrollBars();

  const auto row = rows_.rowOf(display_.selected);
  if (!before.snapshot()) horizontalScrollBar()->setValue(0);
  if (row && rowBefore) {
    // The selection keeps its height on screen.
    verticalScrollBar()->setValue(clampedToInt(*row) - (clampedToInt(*rowBefore) - top));
  } else if (row) {
    revealSelection();
  } else if (!before.snapshot() || top == static_cast<int64_t>(openingRow(before)) ||
             top >= static_cast<int64_t>(rows_.size())) {
    verticalScrollBar()->setValue(clampedToInt(openingRow(rows_)));
  }
  viewport()->update();
}

void TextArea::revealSelection() {
  display_.selected = selection_.node();
  viewport()->update();
  if (picking_ || !rows_.rowOf(display_.selected)) return;
  display_.marked = {};
  const Span& span = *rows_.listing().definitionOf(display_.selected);
  reveal({span.begin, span.begin});
}

void TextArea::reveal(TextRange range) {
  const int row = clampedToInt(rows_.rowOfOffset(range.begin));
  const int top = verticalScrollBar()->value();
  if (row < top || row >= top + visibleRows())
    verticalScrollBar()->setValue(row - visibleRows() / 3);

  const TextRows::Row line = rows_[row];
  const int first = clampedToInt(columnOf(line.text(), range.begin - line.start()));
  const int last = first + clampedToInt(range.end - range.begin);
  const int left = horizontalScrollBar()->value();
  if (first < left || last >= left + visibleColumns())
    horizontalScrollBar()->setValue(last < visibleColumns() ? 0 : first - visibleColumns() / 4);
}

size_t TextArea::firstRow() const { return verticalScrollBar()->value(); }
int TextArea::visibleRows() const { return std::max(viewport()->height() / kRowHeight, 1); }
int TextArea::visibleColumns() const {
  return static_cast<int>((viewport()->width() - display_.gutter) / display_.characterWidth);
}

void TextArea::updateScrollBars() {
  verticalScrollBar()->setRange(0, std::max(clampedToInt(rows_.size()) - visibleRows(), 0));
  verticalScrollBar()->setPageStep(visibleRows());
  horizontalScrollBar()->setRange(0,
                                  std::max(clampedToInt(longestLine_ + 2) - visibleColumns(), 0));
  horizontalScrollBar()->setPageStep(visibleColumns());
  horizontalScrollBar()->setSingleStep(4);
}

QPoint TextArea::pointOf(size_t offset) const {
  const size_t row = rows_.rowOfOffset(offset);
  const size_t column = columnOf(rows_[row].text(), offset - rows_[row].start());
  const double x = (clampedToInt(column) - horizontalScrollBar()->value() + 0.4);
  return {display_.gutter + qRound(x * display_.characterWidth),
          (clampedToInt(row) - verticalScrollBar()->value()) * kRowHeight + kRowHeight / 2};
}

size_t TextArea::rowAt(QPointF point) const {
  const int row =
      verticalScrollBar()->value() + static_cast<int>(std::floor(point.y() / kRowHeight));
  return std::clamp(row, 0, clampedToInt(rows_.size()) - 1);
}

size_t TextArea::offsetAt(QPointF point, double bias) const {
  const TextRows::Row row = rows_[rowAt(point)];
  const Listing& listing = rows_.listing();
  if (row.removed) {
    const size_t below = row.removed->above;
    return below < listing.lineCount() ? listing.lineStart(below) : listing.text().size();
  }
  const double column = horizontalScrollBar()->value() + bias +
                        (point.x() - display_.gutter) / display_.characterWidth;
  return row.start() + byteOf(row.text(), static_cast<size_t>(std::max(column, 0.0)));
}

/// What is under the mouse; beside the code, the node of that line.
NodeId TextArea::nodeAt(QPointF point) const {
  const TextRows::Row row = rows_[rowAt(point)];
  if (row.removed) return NodeId::None;
  const Span* span = row.listing->spanAt(offsetAt(point, 0));
  if (span && span->begin >= row.start() && point.x() >= display_.gutter) return span->node;
  for (const Span& own : TextRows::spansOn(row))
    if (own.kind == SpanKind::Definition) return own.node;
  return span ? span->node : NodeId::None;
}

QString TextArea::markedText() const {
  if (!rows_.snapshot()) return {};
  const TextRange& marked = display_.marked;
  if (!marked.empty())
    return qstr(
        std::string_view(rows_.listing().text()).substr(marked.begin, marked.end - marked.begin));
  const auto row = rows_.rowOf(display_.selected);
  return row ? qstr(rows_[*row].text()).trimmed() : QString();
}

size_t TextArea::search(const QString& needle) {
  display_.matches.clear();
  viewport()->update();
  if (needle.isEmpty() || !rows_.snapshot()) return 0;
  const std::string wanted = needle.toStdString();
  const std::string& text = rows_.listing().text();
  for (auto at = text.begin(); display_.matches.size() < kMaxMatches; at += std::ssize(wanted)) {
    at = std::search(at, text.end(), wanted.begin(), wanted.end(), equalIgnoringCase);
    if (at == text.end()) break;
    const auto begin = static_cast<size_t>(at - text.begin());
    display_.matches.push_back({begin, begin + wanted.size()});
  }
  return display_.matches.size();
}

std::optional<size_t> TextArea::goToMatch(int step) {
  const auto& matches = display_.matches;
  if (matches.empty()) return std::nullopt;
  const size_t from = display_.marked.empty() ? offsetAt({0, 0}, 0) : display_.marked.begin;
  const auto next =
      std::ranges::lower_bound(matches, from + (step > 0 ? 1 : 0), {}, &TextRange::begin);
  const size_t index =
      (next - matches.begin() + matches.size() - (step < 0 ? 1 : 0)) % matches.size();
  display_.marked = matches[index];
  reveal(display_.marked);
  if (const Span* span = rows_.listing().spanAt(display_.marked.begin)) selectQuietly(span->node);
  viewport()->update();
  return index;
}

/// Without scrolling to its definition.
void TextArea::selectQuietly(NodeId node) {
  const QScopedValueRollback picking(picking_, true);
  selection_.select(rows_.snapshot()->module().find(node) ? node : NodeId::None);
}

void TextArea::paintEvent(QPaintEvent*) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), theme().surface);
  display_.firstColumn = horizontalScrollBar()->value();
  QRectF rect(0, 0, viewport()->width(), kRowHeight);
  for (size_t row = firstRow(); row < rows_.size() && rect.top() < viewport()->height(); ++row) {
    paintRow(painter, *rows_.snapshot(), rows_[row], display_, rect);
    rect.translate(0, kRowHeight);
  }
}

void TextArea::resizeEvent(QResizeEvent*) { updateScrollBars(); }

void TextArea::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || rows_.size() == 0) return event->ignore();
  dragStart_ = offsetAt(event->position(), 0.5);
  display_.marked = {};
  viewport()->update();
}

void TextArea::mouseMoveEvent(QMouseEvent* event) {
  if (!dragStart_ || rows_.size() == 0) return;
  const size_t here = offsetAt(event->position(), 0.5);
  display_.marked = {std::min(*dragStart_, here), std::max(*dragStart_, here)};
  if (!viewport()->rect().contains(event->pos())) reveal({here, here});
  viewport()->update();
}

void TextArea::mouseReleaseEvent(QMouseEvent* event) {
  const bool pressed = std::exchange(dragStart_, std::nullopt).has_value();
  // One character is a shaky click, not a drag.
  if (!pressed || rows_.size() == 0 || display_.marked.end > display_.marked.begin + 1) return;
  display_.marked = {};
  selectQuietly(nodeAt(event->position()));
  if (event->modifiers().testFlag(Qt::ControlModifier)) revealSelection();
}

void TextArea::mouseDoubleClickEvent(QMouseEvent* event) {
  if (rows_.size() == 0) return;
  const TextRows::Row row = rows_[rowAt(event->position())];
  if (row.removed) return selection_.goTo(rows_.snapshot()->changes->base.at(row.removed->node));
  const size_t byte = offsetAt(event->position(), 0) - row.start();
  for (const Token& token :
       lexLine(row.text(), rows_.snapshot()->timeline().format(), byte, byte + 1))
    display_.marked = {row.start() + token.begin, row.start() + token.end};
  viewport()->update();
}

void TextArea::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::SelectAll) && rows_.snapshot()) {
    display_.marked = {0, rows_.listing().text().size()};
    viewport()->update();
  } else if (event->key() == Qt::Key_Home || event->key() == Qt::Key_End) {
    const bool vertical = event->modifiers().testFlag(Qt::ControlModifier);
    QScrollBar* bar = vertical ? verticalScrollBar() : horizontalScrollBar();
    bar->setValue(event->key() == Qt::Key_Home ? 0 : bar->maximum());
  } else {
    QAbstractScrollArea::keyPressEvent(event);
  }
}

}  // namespace irscope
