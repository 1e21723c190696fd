// What the mouse and the keys do in the text.

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/text/text_area.h"
#include "views/text/token_colours.h"

namespace irscope {

void TextArea::mousePressEvent(QMouseEvent* event) {
  if (rows_.size() == 0) return event->ignore();
  // The menu that follows is about what is under the mouse, unless some text is marked.
  if (event->button() == Qt::RightButton && display_.marked.empty()) return pick(event->position());
  if (event->button() != Qt::LeftButton) return event->ignore();
  const TextRows::Row row = rows_[rowAt(event->position())];
  const double intoText = event->position().x() - display_.gutter;
  if (intoText < 0 && intoText >= -TextDisplay::kFoldWidth - 3 && !row.removed &&
      rows_.canFold(row.line))
    return toggleFolds({row.line});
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
  pick(event->position());
  if (event->modifiers().testFlag(Qt::ControlModifier)) goToDefinition();
}

void TextArea::pick(QPointF point) {
  const Span* span = rows_.listing().spanAt(offsetAt(point, 0));
  isAtUse_ = span && span->kind == SpanKind::Use;
  selectQuietly(nodeAt(point));
}

void TextArea::mouseDoubleClickEvent(QMouseEvent* event) {
  if (rows_.size() == 0) return;
  if (event->position().x() < display_.gutter) return mousePressEvent(event);
  const TextRows::Row row = rows_[rowAt(event->position())];
  if (row.removed) return selection_.goTo(rows_.snapshot()->changes->base.at(row.removed->node));
  const size_t byte = offsetAt(event->position(), 0) - row.start();
  for (const Token& token : lexLine(row.text(), syntaxOf(*rows_.snapshot()), byte, byte + 1))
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

/// The whole name and the type of a value: its definition may be far away, or abridged.
bool TextArea::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip || rows_.size() == 0)
    return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Span* span = rows_.listing().spanAt(offsetAt(help->pos(), 0));
  std::string text;
  if (const Node* node = span && (span->kind == SpanKind::Use || rows_.snapshot()->isBrief())
                             ? rows_.snapshot()->module().find(span->node)
                             : nullptr) {
    text = describe(*node);
    for (const Result& result : node->results)
      text += cat('\n', result.name == node->name ? "" : result.name + ' ',
                  result.type.isTyped() ? result.type.toString() : "");
    if (span->kind == SpanKind::Use) text += "\nCtrl+click goes to its definition.";
  }
  QToolTip::showText(help->globalPos(), plainTooltip(qstr(text)), this);
  return true;
}

}  // namespace irscope
