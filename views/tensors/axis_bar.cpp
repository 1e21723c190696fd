#include "views/tensors/axis_bar.h"

#include <QComboBox>
#include <QSpinBox>

#include <climits>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {

AxisBar::AxisBar() : row_(new QHBoxLayout(this)) {
  row_->setContentsMargins(0, 0, 0, 0);
  row_->setSpacing(5);
  rows_ = addAxisBox("Axis of the rows", "↓");
  columns_ = addAxisBox("Axis of the columns", "→");
  connect(rows_, &QComboBox::activated, this,
          [this] { chooseAxis(*rows_, slicing_.rows, slicing_.columns); });
  connect(columns_, &QComboBox::activated, this,
          [this] { chooseAxis(*columns_, slicing_.columns, slicing_.rows); });
}

QComboBox* AxisBar::addAxisBox(const QString& name, const QString& arrow) {
  QComboBox* box = comboBox(name, 4);
  row_->addWidget(plainLabel(arrow, Tone::Muted));
  row_->addWidget(box);
  return box;
}

void AxisBar::setSlicing(const Shape& shape, const Slicing& slicing) {
  shape_ = shape;
  slicing_ = slicing;
  for (QComboBox* box : {rows_, columns_}) {
    box->clear();
    box->addItem("none");
    for (size_t axis = 0; axis < shape.size(); ++axis) box->addItem(qcat("axis ", axis));
  }
  while (indices_.size() < shape.size()) {
    auto* index = new QSpinBox;
    connect(index, &QSpinBox::valueChanged, this, [this, axis = indices_.size()](int value) {
      slicing_.index[axis] = value;
      emit sliced();
    });
    row_->addWidget(indices_.emplace_back(index));
  }
  showIndices();
}

/// Taking the other box's axis swaps the two.
void AxisBar::chooseAxis(const QComboBox& box, std::optional<size_t>& axis,
                         std::optional<size_t>& other) {
  const auto chosen =
      box.currentIndex() == 0 ? std::nullopt : std::optional<size_t>(box.currentIndex() - 1);
  if (chosen && chosen == other) other = axis;
  axis = chosen;
  showIndices();
  emit sliced();
}

void AxisBar::showIndices() {
  rows_->setCurrentIndex(slicing_.rows ? static_cast<int>(*slicing_.rows) + 1 : 0);
  columns_->setCurrentIndex(slicing_.columns ? static_cast<int>(*slicing_.columns) + 1 : 0);
  for (size_t axis = 0; axis < indices_.size(); ++axis) {
    QSpinBox& index = *indices_[axis];
    const bool isFree = axis < shape_.size() && shape_[axis] > 1 && !slicing_.shows(axis);
    index.setVisible(isFree);
    index.setAccessibleName({});
    if (!isFree) continue;
    const QSignalBlocker quiet(index);
    index.setAccessibleName(axis == slicing_.channelAxis(shape_) ? QString("Channel")
                                                                 : qcat("Index on axis ", axis));
    index.setToolTip(qcat("The index on axis ", axis, ", which has ", shape_[axis]));
    index.setPrefix(qcat("axis ", axis, " = "));
    index.setRange(0, static_cast<int>(std::min<int64_t>(shape_[axis] - 1, INT_MAX)));
    index.setValue(static_cast<int>(slicing_.index[axis]));
  }
}

}  // namespace irscope
