#pragma once

#include <QFont>
#include <QRectF>

#include "views/text/text_rows.h"

class QPainter;

namespace irscope {

/// Bytes [begin, end) of a listing's text.
struct TextRange {
  size_t begin = 0;
  size_t end = 0;

  bool empty() const { return begin >= end; }
};

/// The geometry of monospaced rows, and what is highlighted on them.
struct TextDisplay {
  static constexpr int kRowHeight = 18;

  QFont font;
  double characterWidth = 0;
  /// Where the text begins, after the line numbers and marks.
  int gutter = 0;
  size_t firstColumn = 0;

  NodeId selected = NodeId::None;
  TextRange marked;
  /// Where the text that is being searched for occurs, in order.
  std::vector<TextRange> matches;
};

/// Paints the part of a row that shows in `rect`, however long its line is.
void paintRow(QPainter& painter, const Snapshot& snapshot, const TextRows::Row& row,
              const TextDisplay& display, const QRectF& rect);

}  // namespace irscope
