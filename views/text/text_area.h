#pragma once

#include <QAbstractScrollArea>

#include "views/text/row_painter.h"

namespace irscope {

class Selection;

/// The text of the stage on show. It paints only what is in sight, so size does not matter.
class TextArea : public QAbstractScrollArea {
 public:
  explicit TextArea(Selection& selection);

  const TextRows& rows() const { return rows_; }
  /// The next stage is of another document.
  void forgetPlace() { rows_ = {}; }
  /// Where a byte of the listing is in the viewport.
  QPoint pointOf(size_t offset) const;
  /// What the user has marked with the mouse, else the line of the selected node.
  QString markedText() const;

  /// Highlights `needle` wherever it occurs, ignoring ASCII case. Gives how often it does.
  size_t search(const QString& needle);
  /// Goes to the match after or before the marked text, or to the first from there on if `step` is
  /// 0, and gives its index.
  std::optional<size_t> goToMatch(int step);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void showStage();
  void revealSelection();
  void reveal(TextRange range);
  void updateScrollBars();
  size_t firstRow() const;
  int visibleRows() const;
  int visibleColumns() const;
  size_t rowAt(QPointF point) const;
  /// `bias` is in characters: a half rounds to the nearest gap between two.
  size_t offsetAt(QPointF point, double bias) const;
  NodeId nodeAt(QPointF point) const;
  void selectQuietly(NodeId node);

  Selection& selection_;
  TextRows rows_;
  TextDisplay display_;
  size_t longestLine_ = 0;
  /// Where the drag began; empty while no button is down.
  std::optional<size_t> dragStart_;
  bool picking_ = false;
};

}  // namespace irscope
