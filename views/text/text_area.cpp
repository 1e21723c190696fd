#include "views/text/text_area.h"

#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include <algorithm>
#include <climits>

#include "core/compiler/ir/printer.h"
#include "views/common/marks.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/viewpoint.h"
#include "views/text/token_colours.h"

namespace irscope {
namespace {

constexpr int kRowHeight = TextDisplay::kRowHeight;
constexpr size_t kLongPreamble = 16;
int clampedToInt(size_t count) { return static_cast<int>(std::min<size_t>(count, INT_MAX)); }

/// The row of the first thing worth reading: the entry function may lie deep in its module, and its
/// first op below hundreds of constants or sizes.
size_t openingRow(const TextRows& rows) {
  const Module& module = rows.snapshot()->module();
  if (!module.entry()) return 0;
  const size_t header = rows.rowOf(module.entry()->id).value_or(0);
  if (module.entry()->regions.empty() || module.entry()->regions[0].blocks.empty()) return header;
  const std::vector<NodeId>& nodes = module.entry()->body().nodes;
  size_t first = SIZE_MAX;
  for (const NodeId id : nodes) {
    const Node& node = module.node(id);
    const bool isOfSizes = !node.results.empty() && node.results[0].type.contents != nullptr;
    if ((!node.isOp() || isOfSizes) && node.role != Role::Group) continue;
    first = std::min(first, rows.rowOf(id).value_or(header));
    // A file may list first what the text has beside its user.
    if (!rows.snapshot()->isBrief()) break;
  }
  if (first == SIZE_MAX) first = header;
  if (first > header + kLongPreamble) return first - (rows.snapshot()->isBrief() ? 1 : 2);
  return header < kLongPreamble / 2 ? 0 : header - 1;
}

}  // namespace

TextArea::TextArea(Selection& selection) : selection_(selection) {
  setAccessibleName("Text");
  setFrameShape(QFrame::NoFrame);
  viewport()->setCursor(Qt::IBeamCursor);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
  display_.characterWidth = typesetter_.characterWidth();
  connect(&selection_, &Selection::selected, this, &TextArea::revealSelection);
}

bool TextArea::showStage() {
  const TextRows before = std::exchange(rows_, TextRows(selection_.snapshot()));
  const int top = verticalScrollBar()->value();
  const auto rowBefore = before.rowOf(std::exchange(display_.selected, selection_.node()));
  const bool wasInSight = rowBefore && clampedToInt(*rowBefore) >= top &&
                          clampedToInt(*rowBefore) <= top + visibleRows();
  display_.marked = {};
  display_.matches.clear();
  display_.lit = litNodes(*rows_.snapshot());
  std::ranges::sort(display_.lit);
  keepFolds(before);
  measureText();
  viewport()->update();

  if (revealRewrite()) return true;
  const auto row = rows_.rowOf(display_.selected);
  const bool isOtherText =
      !before.snapshot() || before.snapshot()->header().level != rows_.snapshot()->header().level;
  if (isOtherText) horizontalScrollBar()->setValue(0);
  if (row && wasInSight) {
    // The selection keeps its height on screen.
    verticalScrollBar()->setValue(clampedToInt(*row) - (clampedToInt(*rowBefore) - top));
  } else if (row && (!rowBefore || isOtherText)) {
    revealSelection();
  } else if (isOtherText || top == clampedToInt(openingRow(before))) {
    verticalScrollBar()->setValue(clampedToInt(openingRow(rows_)));
  } else {
    return false;
  }
  return true;
}

void TextArea::measureText() {
  const Listing& listing = rows_.listing();
  longestLine_ = listing.text().size() - listing.lineStart(listing.lineCount() - 1);
  uint32_t lastNumber = listing.lineNumber(0);
  for (size_t line = 1; line < listing.lineCount(); ++line) {
    longestLine_ = std::max(longestLine_, listing.lineStart(line) - listing.lineStart(line - 1));
    lastNumber = std::max(lastNumber, listing.lineNumber(line));
  }
  const auto digits = std::max<qsizetype>(QString::number(lastNumber).size(), 3);
  display_.gutter =
      qRound(static_cast<double>(digits) * display_.characterWidth) + 20 + TextDisplay::kFoldWidth;
  updateScrollBars();
}

/// Those of the same nodes, or of functions with the same names.
void TextArea::keepFolds(const TextRows& before) {
  if (before.folds().empty()) return;
  const Snapshot& now = *rows_.snapshot();
  std::unordered_map<std::string_view, NodeId> functions;
  for (const Node* function : now.functions) functions.emplace(function->name, function->id);
  std::vector<size_t> lines;
  for (const auto [line, last] : before.folds()) {
    const Node* node =
        before.snapshot()->module().find(TextRows::nodeOn({&before.listing(), line}));
    if (!node || (node->role != Role::Function && !sharesIds(before.snapshot()->place, now.place)))
      continue;
    if (const Span* span = now.listing->definitionOf(
            node->role == Role::Function ? functions[node->name] : node->id))
      lines.push_back(now.listing->lineAt(span->begin));
  }
  rows_.toggleFolds(lines);
}

/// The first line that it touched, be that one which it removed.
bool TextArea::revealRewrite() {
  const Listing& listing = rows_.listing();
  size_t first = SIZE_MAX;
  for (const NodeId node : display_.lit)
    if (const Span* span = listing.definitionOf(node))
      first = std::min(first, listing.lineAt(span->begin));
  if (const auto& changes = rows_.snapshot()->changes;
      !display_.lit.empty() && changes && !changes->removedLines.empty())
    first = std::min({first, changes->removedLines.front().above, listing.lineCount() - 1});
  if (first == SIZE_MAX) return false;
  reveal({listing.lineStart(first), listing.lineStart(first)});
  return true;
}

void TextArea::toggleFolds(const std::vector<size_t>& lines) {
  const TextRows::Row top = rows_[firstRow()];
  rows_.toggleFolds(lines);
  updateScrollBars();
  verticalScrollBar()->setValue(clampedToInt(rows_.rowOfLine(
      top.removed ? std::min(top.removed->above, rows_.listing().lineCount() - 1) : top.line)));
  viewport()->update();
}

void TextArea::toggleFoldOfSelection() {
  if (rows_.size() == 0) return;
  const TextRows::Row row = rows_[rows_.rowOf(display_.selected).value_or(firstRow())];
  if (const auto line = row.removed ? std::nullopt : rows_.foldAround(row.line))
    toggleFolds({*line});
}

void TextArea::toggleAllFolds() {
  if (rows_.size() == 0) return;
  const Snapshot& snapshot = *rows_.snapshot();
  std::vector<size_t> lines;
  for (const auto [line, last] : rows_.folds()) lines.push_back(line);
  if (!lines.empty()) return toggleFolds(lines);
  for (const Span& span : snapshot.listing->spans()) {
    const Node* node =
        span.kind == SpanKind::Definition ? snapshot.module().find(span.node) : nullptr;
    if (!node || node->regions.empty() || node->role == Role::Module) continue;
    if (node->role == Role::Function && snapshot.functions.size() == 1) continue;
    const size_t line = snapshot.listing->lineAt(span.begin);
    if (lines.empty() || lines.back() != line) lines.push_back(line);
  }
  toggleFolds(lines);
}

void TextArea::revealSelection() {
  display_.selected = selection_.node();
  viewport()->update();
  if (picking_ || !rows_.rowOf(display_.selected)) return;
  display_.marked = {};
  isAtUse_ = false;
  const Span& span = *rows_.listing().definitionOf(display_.selected);
  reveal({span.begin, span.begin});
}

void TextArea::reveal(TextRange range) {
  if (rows_.expose(rows_.listing().lineAt(range.begin))) updateScrollBars();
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
  if (const NodeId own = TextRows::nodeOn(row); own != NodeId::None) return own;
  return span ? span->node : NodeId::None;
}

QString TextArea::markedText() const {
  if (!rows_.snapshot()) return {};
  const TextRange& marked = display_.marked;
  if (!marked.empty())
    return qstr(
        std::string_view(rows_.listing().text()).substr(marked.begin, marked.end - marked.begin));
  const auto row = rows_.rowOf(display_.selected);
  if (!row || !rows_.snapshot()->isBrief()) return row ? qstr(rows_[*row].text()).trimmed() : "";
  const Listing whole = print(rows_.snapshot()->module());
  return qstr(whole.line(whole.lineAt(whole.definitionOf(display_.selected)->begin))).trimmed();
}

void TextArea::setMatches(std::vector<TextRange> matches) {
  display_.matches = std::move(matches);
  viewport()->update();
}

std::optional<size_t> TextArea::markNext(const std::vector<TextRange>& ranges, int step,
                                         bool selects) {
  if (ranges.empty()) return std::nullopt;
  const size_t from = display_.marked.empty() ? offsetAt({0, 0}, 0) : display_.marked.begin;
  const auto next =
      std::ranges::lower_bound(ranges, from + (step > 0 ? 1 : 0), {}, &TextRange::begin);
  const size_t index = (next - ranges.begin() + ranges.size() - (step < 0 ? 1 : 0)) % ranges.size();
  display_.marked = ranges[index];
  reveal(display_.marked);
  const Span* span = rows_.listing().spanAt(display_.marked.begin);
  isAtUse_ = !selects || (span && span->kind == SpanKind::Use);
  if (span && selects) selectQuietly(span->node);
  viewport()->update();
  return index;
}

bool TextArea::goToLine(uint32_t number) {
  const Listing& listing = rows_.listing();
  for (size_t line = 0; line < listing.lineCount(); ++line) {
    if (listing.lineNumber(line) != number) continue;
    const size_t start = listing.lineStart(line);
    reveal({start, start});
    display_.marked = {start, start + listing.line(line).size()};
    selectQuietly(TextRows::nodeOn({&listing, line}));
    return true;
  }
  return false;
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
  paintRows(painter, typesetter_, rows_, firstRow(), display_, viewport()->rect());
}

void TextArea::resizeEvent(QResizeEvent*) { updateScrollBars(); }

bool TextArea::goToDefinition() {
  const Node* node =
      rows_.snapshot() ? rows_.snapshot()->module().find(display_.selected) : nullptr;
  if (!node) return false;
  const Node* callee = node->callee.empty() || isAtUse_
                           ? nullptr
                           : rows_.snapshot()->module().function(node->callee);
  selection_.select(callee ? callee->id : node->id);
  return true;
}

}  // namespace irscope
