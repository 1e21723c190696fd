#include "views/common/table.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

#include <cmath>

#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr int kRowHeight = 24;
constexpr int kHeadingHeight = 19;
constexpr int kCheckWidth = 28;
constexpr int kIndent = 6;
constexpr int kDetailHeight = 13;
constexpr int kSortRole = Qt::UserRole;

}  // namespace

class TableModel : public QAbstractTableModel {
 public:
  TableModel(std::vector<Column> columns, QObject* parent)
      : QAbstractTableModel(parent), columns_(std::move(columns)) {}

  void reset(size_t count, Table::RowSource source) {
    beginResetModel();
    count_ = static_cast<int>(count);
    source_ = std::move(source);
    endResetModel();
  }

  const Column& column(int index) const { return columns_[index]; }

  Cell cell(const QModelIndex& index) const {
    std::vector<Cell> cells = source_(index.row());
    return index.column() < std::ssize(cells) ? std::move(cells[index.column()]) : Cell{};
  }

  int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : count_; }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(columns_.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const Cell shown = cell(index);
    switch (role) {
      case Qt::DisplayRole:
        return shown.text;
      case Qt::AccessibleDescriptionRole:
        return shown.badge.isEmpty() ? shown.detail : shown.badge;
      case Qt::ToolTipRole:
        return plainTooltip(shown.tooltip.isEmpty() ? shown.text : shown.tooltip);
      case Qt::CheckStateRole:
        return shown.checked ? QVariant(*shown.checked ? Qt::Checked : Qt::Unchecked) : QVariant();
      case kSortRole:
        if (column(index.column()).kind == Column::Kind::Number && !shown.number) return -HUGE_VAL;
        return shown.number ? QVariant(*shown.number) : QVariant(shown.text);
      default:
        return {};
    }
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::DisplayRole) return column(section).title;
    if (role == Qt::ToolTipRole) return plainTooltip(column(section).tooltip);
    if (role == Qt::InitialSortOrderRole)
      return column(section).kind == Column::Kind::Number ? Qt::DescendingOrder
                                                          : Qt::AscendingOrder;
    if (role != Qt::TextAlignmentRole) return {};
    return alignmentOf(section).toInt();
  }

  Qt::Alignment alignmentOf(int section) const {
    const bool number = column(section).kind == Column::Kind::Number;
    return Qt::AlignVCenter | (number ? Qt::AlignRight : Qt::AlignLeft);
  }

 private:
  std::vector<Column> columns_;
  int count_ = 0;
  Table::RowSource source_;
};

namespace {

void paintCheck(QPainter& painter, const QRect& cell, bool checked) {
  const QRectF box(cell.left() + 9.5, cell.center().y() - 5.5, 12, 12);
  painter.setPen(checked ? theme().accent : theme().edge);
  painter.setBrush(checked ? theme().accent : theme().surface);
  painter.drawRoundedRect(box, 3, 3);
  if (!checked) return;
  painter.setPen(QPen(theme().surface, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  const QPolygonF tick(QList<QPointF>{{3, 6.2}, {5.2, 8.5}, {9, 3.8}});
  painter.drawPolyline(tick.translated(box.topLeft()));
}

void paintBranch(QPainter& painter, const QRect& cell, bool isOpen) {
  painter.setPen(QPen(theme().muted, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  const QPolygonF arrow(isOpen ? QList<QPointF>{{-4, -2}, {0, 2}, {4, -2}}
                               : QList<QPointF>{{-2, -4}, {2, 0}, {-2, 4}});
  painter.drawPolyline(arrow.translated(cell.left() - 11, cell.center().y() + 1));
}

void paintDetail(QPainter& painter, QRect room, const QString& text) {
  room.adjust(0, 0, 0, -3);
  painter.setFont(uiFont(11));
  painter.setPen(theme().muted);
  painter.drawText(room, Qt::AlignBottom | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(text, Qt::ElideMiddle, room.width()));
}

void paintMargin(QPainter& painter, QRect cell, const QString& text) {
  cell.setWidth(kCheckWidth - 5);
  painter.setFont(uiFont(text.size() > 3 ? 10 : 11));
  painter.setPen(theme().edge);
  painter.drawText(cell, Qt::AlignRight | Qt::AlignVCenter, text);
}

void paintHeading(QPainter& painter, QRect row, const QString& text) {
  row.setHeight(kHeadingHeight);
  painter.fillRect(row, theme().surface);
  painter.setFont(uiFont(11, QFont::Medium));
  painter.setPen(theme().muted);
  painter.drawText(row.adjusted(9, 0, 0, -1), Qt::AlignBottom, text);
}

/// With the gap before it.
int badgeWidthOf(const Cell& cell) {
  if (cell.badge.isEmpty()) return 0;
  return QFontMetrics(uiFont(11, QFont::Medium)).horizontalAdvance(cell.badge) + 16;
}

/// Gives the width that it took.
int paintBadge(QPainter& painter, const QRect& room, const Cell& cell) {
  painter.setFont(uiFont(11, QFont::Medium));
  const int width = badgeWidthOf(cell) - 4;
  const QRect pill(room.right() - width, room.center().y() - 7, width, 16);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().tint(theme().of(cell.badgeTone), 0.16));
  painter.drawRoundedRect(pill, 8, 8);
  painter.setPen(theme().of(cell.badgeTone));
  painter.drawText(pill, Qt::AlignCenter, cell.badge);
  return width + 4;
}

QFont fontOf(const Cell& cell) { return cell.isOpen ? uiFont(13, QFont::Medium) : uiFont(); }

class CellDelegate : public QStyledItemDelegate {
 public:
  CellDelegate(const Table& table, const TableModel& rows, QSortFilterProxyModel& sorted)
      : QStyledItemDelegate(&sorted), table_(table), rows_(rows), sorted_(sorted) {}

  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
    if (!wraps(index)) return {40, kRowHeight};
    const Cell cell = rows_.cell(sorted_.mapToSource(index));
    const QFontMetrics metrics(fontOf(cell));
    const QRect room(
        0, 0, table_.columnWidth(0) - kCheckWidth - 6 - badgeWidthOf(cell) - cell.depth * kIndent,
        0);
    const int height = metrics.boundingRect(room, kWrapping, breakable(cell.text)).height();
    return {40, kRowHeight + std::max(height - metrics.height(), 0) +
                    (cell.detail.isEmpty() ? 0 : kDetailHeight) +
                    (headingAt(index).isEmpty() ? 0 : kHeadingHeight)};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& whole,
             const QModelIndex& index) const override {
    const Cell cell = rows_.cell(sorted_.mapToSource(index));
    const bool selected = whole.state.testFlag(QStyle::State_Selected);
    QStyleOptionViewItem option = whole;
    painter->save();
    if (const QString heading = headingAt(index); !heading.isEmpty()) {
      option.rect.setTop(whole.rect.top() + kHeadingHeight);
      paintHeading(*painter, whole.rect, index.column() == 0 ? heading : QString());
    }
    painter->fillRect(option.rect, theme().tint(theme().accent, selected ? 0.15 : 0));
    if (cell.bar > 0) {
      QRect bar = option.rect.adjusted(2, 4, -2, -4);
      bar.setWidth(std::max(qRound(bar.width() * std::min(cell.bar, 1.0)), 1));
      painter->fillRect(bar, theme().tint(theme().accent, selected ? 0.3 : 0.16));
    }
    painter->setRenderHint(QPainter::Antialiasing);

    QRect room = option.rect.adjusted(
        rows_.alignmentOf(index.column()).testFlag(Qt::AlignRight) ? 0 : 6, 0, -6, 0);
    if (rows_.column(index.column()).kind == Column::Kind::Checkable)
      room.setLeft(option.rect.left() + kCheckWidth + cell.depth * kIndent);
    if (cell.isOpen) paintBranch(*painter, room, *cell.isOpen);
    if (cell.checked) paintCheck(*painter, option.rect, *cell.checked);
    if (!cell.margin.isEmpty()) paintMargin(*painter, option.rect, cell.margin);
    if (!cell.badge.isEmpty()) room.setRight(room.right() - paintBadge(*painter, room, cell));
    if (!cell.detail.isEmpty()) {
      paintDetail(*painter, room, cell.detail);
      room.setBottom(room.bottom() - kDetailHeight);
    }

    painter->setFont(fontOf(cell));
    painter->setPen(theme().of(cell.tone));
    if (wraps(index))
      painter->drawText(room, kWrapping | Qt::AlignVCenter, breakable(cell.text));
    else
      painter->drawText(room, rows_.alignmentOf(index.column()).toInt() | Qt::TextSingleLine,
                        painter->fontMetrics().elidedText(cell.text, cell.elision, room.width()));
    painter->restore();
  }

 private:
  static constexpr int kWrapping = Qt::TextWordWrap;

  bool wraps(const QModelIndex& index) const {
    return !table_.uniformRowHeights() && index.column() == 0;
  }

  QString headingAt(const QModelIndex& index) const {
    if (table_.uniformRowHeights() || table_.isSorted()) return {};
    return rows_.cell(sorted_.mapToSource(index.siblingAtColumn(0))).heading;
  }

  const Table& table_;
  const TableModel& rows_;
  const QSortFilterProxyModel& sorted_;
};

}  // namespace

Table::Table(const QString& name, std::vector<Column> columns)
    : rows_(new TableModel(std::move(columns), this)), sorted_(new QSortFilterProxyModel(this)) {
  setObjectName(name);
  setAccessibleName(name);
  sorted_->setSourceModel(rows_);
  sorted_->setSortRole(kSortRole);
  QTreeView::setModel(sorted_);
  setItemDelegate(new CellDelegate(*this, *rows_, *sorted_));
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  header()->setStretchLastSection(false);
  header()->setSectionsMovable(false);
  header()->setMinimumSectionSize(32);
  for (int index = 0; index < rows_->columnCount({}); ++index) {
    const int width = rows_->column(index).width;
    header()->resizeSection(index, width);
    if (width == 0) header()->setSectionResizeMode(index, QHeaderView::Stretch);
  }
  header()->setSortIndicator(-1, Qt::AscendingOrder);
  header()->setSortIndicatorClearable(true);
  setSortingEnabled(true);
  connect(header(), &QHeaderView::sortIndicatorChanged, this, &Table::scrollToTop,
          Qt::QueuedConnection);
}

void Table::setRows(size_t count, RowSource source) {
  const QScopedValueRollback quiet(quiet_, true);
  rows_->reset(count, std::move(source));
}

void Table::replaceRows(size_t count, RowSource source) {
  const int scrolled = verticalScrollBar()->value();
  setRows(count, std::move(source));
  doItemsLayout();
  verticalScrollBar()->setValue(scrolled);
}

void Table::refresh() {
  const QScopedValueRollback quiet(quiet_, true);
  if (isSorted()) sorted_->invalidate();
  if (!uniformRowHeights()) scheduleDelayedItemsLayout();
  viewport()->update();
}

void Table::setPlaceholder(const QString& text) {
  placeholder_ = text;
  viewport()->update();
}

void Table::keepOrder() { setSortingEnabled(false); }

bool Table::isSorted() const { return sorted_->sortColumn() >= 0; }

void Table::allowTallRows() {
  setUniformRowHeights(false);
  connect(header(), &QHeaderView::sectionResized, this, [this] { scheduleDelayedItemsLayout(); });
}

void Table::setRowShown(size_t row, bool isShown) {
  const QModelIndex index = sorted_->mapFromSource(rows_->index(static_cast<int>(row), 0));
  if (index.isValid() && isRowHidden(index.row(), {}) == isShown)
    setRowHidden(index.row(), {}, !isShown);
}

size_t Table::rowAt(const QModelIndex& index) const { return sorted_->mapToSource(index).row(); }

std::optional<size_t> Table::chosenRow() const {
  const QModelIndexList chosen = selectionModel()->selectedRows();
  if (chosen.isEmpty()) return std::nullopt;
  return rowAt(chosen.front());
}

void Table::setChosenRow(std::optional<size_t> row, bool scrollsThere) {
  const QScopedValueRollback quiet(quiet_, true);
  if (!row) return clearSelection();
  const QModelIndex index = sorted_->mapFromSource(rows_->index(static_cast<int>(*row), 0));
  setAutoScroll(false);
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  setAutoScroll(true);
  if (scrollsThere) scrollTo(index);
}

void Table::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  if (const auto row = chosenRow(); row && !quiet_) emit rowChosen(*row);
}

std::optional<bool> Table::branchAt(const QModelIndex& index) const {
  if (!index.isValid()) return std::nullopt;
  return rows_->cell(sorted_->mapToSource(index.siblingAtColumn(0))).isOpen;
}

bool Table::toggle(const QModelIndex& index) {
  if (!index.data(Qt::CheckStateRole).isValid() && !branchAt(index)) return false;
  emit rowToggled(rowAt(index));
  return true;
}

void Table::mousePressEvent(QMouseEvent* event) {
  const bool left = event->button() == Qt::LeftButton;
  const QModelIndex index = indexAt(event->pos());
  // A click on the box leaves the chosen row alone.
  if (left && (event->pos().x() < kCheckWidth || branchAt(index)) && toggle(index)) return;
  const bool again = left && selectionModel()->isSelected(index);
  QTreeView::mousePressEvent(event);
  if (const auto row = chosenRow(); row && again) emit rowChosen(*row);
}

void Table::mouseMoveEvent(QMouseEvent* event) {
  // Dragging would choose rows, and a click on a box is rarely quite still.
  if (event->buttons() == Qt::NoButton) QTreeView::mouseMoveEvent(event);
}

void Table::mouseDoubleClickEvent(QMouseEvent* event) {
  const QModelIndex index = indexAt(event->pos());
  if (branchAt(index)) return;
  const bool onBox = event->pos().x() < kCheckWidth && index.data(Qt::CheckStateRole).isValid();
  mousePressEvent(event);
  if (const auto row = chosenRow(); row && index.isValid() && !onBox) emit rowOpened(*row);
}

void Table::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space && toggle(currentIndex().siblingAtColumn(0))) return;
  const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (const auto isOpen = branchAt(currentIndex());
      isOpen && (isEnter || event->key() == (*isOpen ? Qt::Key_Left : Qt::Key_Right)))
    return emit rowToggled(rowAt(currentIndex()));
  if (const auto row = chosenRow(); row && isEnter) return emit rowOpened(*row);
  QTreeView::keyPressEvent(event);
}

void Table::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (rows_->rowCount({}) > 0) return;
  QPainter painter(viewport());
  painter.setPen(theme().muted);
  painter.drawText(viewport()->rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   placeholder_);
}

}  // namespace irscope
