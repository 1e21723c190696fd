#pragma once

#include <QTreeView>

#include <functional>
#include <optional>
#include <vector>

#include "views/common/theme.h"

class QSortFilterProxyModel;

namespace irscope {

struct Column {
  enum class Kind : uint8_t { Text, Number, Checkable };

  QString title;
  /// 0 takes the room that is left.
  int width = 0;
  Kind kind = Kind::Text;
  QString tooltip;
};

struct Cell {
  QString text;
  Tone tone = Tone::Normal;
  /// What it sorts by, if not by its text.
  std::optional<double> number;
  /// Its text, if empty.
  QString tooltip;
  /// A word or two in a pill at its right end.
  QString badge;
  Tone badgeTone = Tone::Bad;
  /// A checkable column has room for one of these before the text.
  std::optional<bool> checked;
  QString margin;
  Qt::TextElideMode elision = Qt::ElideRight;
  /// From 0 to 1: the length of a bar behind the text.
  double bar = 0;
  /// In the first cell of a table with tall rows: the title of the rows from this one on.
  QString heading;
  /// There too: a second, fainter line; how deep it is in a tree; and whether its branch is open.
  QString detail;
  int depth = 0;
  std::optional<bool> isOpen;
};

class TableModel;

/// Rows of plain data, which are asked for only as they come into view.
class Table : public QTreeView {
  Q_OBJECT

 public:
  using RowSource = std::function<std::vector<Cell>(size_t row)>;

  Table(const QString& name, std::vector<Column> columns);

  /// Rows are always named by their index here, however the user has sorted them.
  void setRows(size_t count, RowSource source);
  /// The same, and stays scrolled to where it was.
  void replaceRows(size_t count, RowSource source);
  /// Any cell may have changed.
  void refresh();
  void clearRows() { setRows(0, {}); }
  /// Shows this while there are no rows.
  void setPlaceholder(const QString& text);
  /// For rows whose order is what the table shows. All others sort by a click on a column.
  void keepOrder();
  bool isSorted() const;
  /// The first column wraps, and may have headings.
  void allowTallRows();
  void setRowShown(size_t row, bool isShown);
  size_t rowAt(const QModelIndex& index) const;

  std::optional<size_t> chosenRow() const;
  /// Does not emit `rowChosen`.
  void setChosenRow(std::optional<size_t> row, bool scrollsThere = true);

 signals:
  void rowChosen(size_t row);
  /// Its box, or its branch.
  void rowToggled(size_t row);
  /// By a double click or Enter.
  void rowOpened(size_t row);

 protected:
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  std::optional<bool> branchAt(const QModelIndex& index) const;
  bool toggle(const QModelIndex& index);

  TableModel* rows_;
  QSortFilterProxyModel* sorted_;
  QString placeholder_;
  bool quiet_ = false;
};

}  // namespace irscope
