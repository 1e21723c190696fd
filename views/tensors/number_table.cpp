#include "views/tensors/number_table.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QTableView>

#include <algorithm>

#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

/// A header keeps a record for each row and column, and scrolls by an `int` of pixels.
constexpr int64_t kMostSections = 1 << 22;

}  // namespace

class PlaneModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void setPart(std::shared_ptr<const PlaneComparison::Part> part) {
    beginResetModel();
    part_ = std::move(part);
    endResetModel();
  }

  int rowCount(const QModelIndex& parent) const override {
    return part_ && !parent.isValid() ? std::min(part_->plane.height, kMostSections) : 0;
  }

  int columnCount(const QModelIndex& parent) const override {
    return part_ && !parent.isValid() ? std::min(part_->plane.width, kMostSections) : 0;
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const double value = part_->plane.at(index.row(), index.column());
    if (role == Qt::DisplayRole) return valueText(value);
    if (role == Qt::ToolTipRole) return valueText(value, 9);
    if (role == Qt::TextAlignmentRole) return (Qt::AlignRight | Qt::AlignVCenter).toInt();
    const bool isPlain = value == 0 && part_->scale.map == ColourMap::Diverging;
    if (role != Qt::BackgroundRole || isPlain) return {};
    return theme().tint(part_->scale.colourOf(value), 0.2);
  }

  QVariant headerData(int section, Qt::Orientation, int role) const override {
    if (role == Qt::TextAlignmentRole) return (Qt::AlignRight | Qt::AlignVCenter).toInt();
    return role == Qt::DisplayRole ? QVariant(section) : QVariant();
  }

 private:
  std::shared_ptr<const PlaneComparison::Part> part_;
};

NumberTable::NumberTable() : table_(new QTableView), model_(new PlaneModel(this)) {
  table_->setAccessibleName("Numbers");
  table_->setModel(model_);
  table_->setFont(codeFont(11));
  table_->setFrameShape(QFrame::NoFrame);
  table_->setShowGrid(false);
  table_->setCornerButtonEnabled(false);
  table_->setTabKeyNavigation(false);
  table_->setSelectionMode(QAbstractItemView::ContiguousSelection);
  table_->horizontalHeader()->setDefaultSectionSize(92);
  table_->verticalHeader()->setDefaultSectionSize(20);
  table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  QAction* copy = table_->addAction("Copy", QKeySequence::Copy, this, [this] { copySelection(); });
  copy->setShortcutContext(Qt::WidgetShortcut);
  table_->setContextMenuPolicy(Qt::ActionsContextMenu);
  stackIn(this)->addWidget(table_);
}

void NumberTable::present(const TensorScene& scene, Job& job) {
  job.start(
      [scene](const Progress&) {
        auto part = std::make_shared<PlaneComparison::Part>();
        part->plane = scene.planeAt(scene.slicing);
        part->scale = ColourScale::spanning(part->plane.values, {}, scene.mapOfPart());
        return part;
      },
      [this](const std::shared_ptr<PlaneComparison::Part>& part) { model_->setPart(part); });
}

/// With tabs and line ends, as a spreadsheet takes it.
void NumberTable::copySelection() {
  const QItemSelection selection = table_->selectionModel()->selection();
  if (selection.isEmpty()) return;
  const QItemSelectionRange& range = selection.front();
  constexpr int64_t kMostCopied = 100'000;
  if (int64_t{range.width()} * range.height() > kMostCopied)
    return emit probed(
        qcat("Up to ", kMostCopied, " numbers can be copied; save the tensor as .npy instead."));
  QString text;
  for (int row = range.top(); row <= range.bottom(); ++row) {
    for (int column = range.left(); column <= range.right(); ++column) {
      text += model_->index(row, column).data(Qt::ToolTipRole).toString() +
              (column < range.right() ? '\t' : '\n');
    }
  }
  QGuiApplication::clipboard()->setText(text);
}

}  // namespace irscope
