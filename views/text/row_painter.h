#pragma once

#include <QRectF>

#include "views/text/text_rows.h"
#include "views/text/typesetter.h"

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

  /// Of the margin in which a click folds, at the end of the gutter.
  static constexpr int kFoldWidth = 12;

  double characterWidth = 0;
  /// Where the text begins, after the line numbers and marks.
  int gutter = 0;
  size_t firstColumn = 0;

  NodeId selected = NodeId::None;
  /// What the rewrite on show matched or made; sorted.
  std::vector<NodeId> lit;
  TextRange marked;
  /// Where the text that is being searched for occurs, in order.
  std::vector<TextRange> matches;
};

/// Paints the rows from `first` on, as far as they show in `area`, however long their lines are.
void paintRows(QPainter& painter, Typesetter& typesetter, const TextRows& rows, size_t first,
               const TextDisplay& display, const QRectF& area);

}  // namespace irscope
