#pragma once

#include <QWidget>

#include "core/runtime/picture/plane.h"

class QComboBox;
class QHBoxLayout;
class QSpinBox;

namespace irscope {

/// Chooses the two axes that are shown, and an index on each of the others.
class AxisBar : public QWidget {
  Q_OBJECT

 public:
  AxisBar();

  const Slicing& slicing() const { return slicing_; }
  /// Does not emit `sliced`.
  void setSlicing(const Shape& shape, const Slicing& slicing);

 signals:
  void sliced();

 private:
  QComboBox* addAxisBox(const QString& name, const QString& arrow);
  void chooseAxis(const QComboBox& box, std::optional<size_t>& axis, std::optional<size_t>& other);
  void showIndices();

  QHBoxLayout* row_;
  QComboBox* rows_;
  QComboBox* columns_;
  /// One for each axis of the largest rank so far.
  std::vector<QSpinBox*> indices_;
  Shape shape_;
  Slicing slicing_;
};

}  // namespace irscope
