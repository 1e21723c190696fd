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
  /// What the user has marked with the mouse, else the selected node's line, unabridged.
  QString markedText() const;

  /// Takes the selection's stage. False if it has no better idea where to look than where it was.
  bool showStage();

  TextRange marked() const { return display_.marked; }
  /// Highlighted; in order.
  const std::vector<TextRange>& matches() const { return display_.matches; }
  void setMatches(std::vector<TextRange> matches);
  /// Marks the range after or before the marked text, or the first from there on if `step` is 0,
  /// and gives its index. With `selects`, the node there is selected.
  std::optional<size_t> markNext(const std::vector<TextRange>& ranges, int step, bool selects);
  /// By its number in the user's file. False if this stage does not have it.
  bool goToLine(uint32_t number);
  /// From a use to its value, and from a call to its function. False if nothing is selected.
  bool goToDefinition();

  void toggleFoldOfSelection();
  /// Folds every function and region, except a function that is the only one; or unfolds all.
  void toggleAllFolds();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  void measureText();
  void keepFolds(const TextRows& before);
  void toggleFolds(const std::vector<size_t>& lines);
  bool revealRewrite();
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
  void pick(QPointF point);
  void selectQuietly(NodeId node);

  Selection& selection_;
  TextRows rows_;
  Typesetter typesetter_;
  TextDisplay display_;
  size_t longestLine_ = 0;
  /// Where the drag began; empty while no button is down.
  std::optional<size_t> dragStart_;
  bool picking_ = false;
  /// Whether the selected node was reached by one of its uses.
  bool isAtUse_ = false;
};

}  // namespace irscope
