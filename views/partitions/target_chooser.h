#pragma once

#include <QComboBox>

#include "core/compiler/partition/target.h"

namespace irscope {

/// None, a built-in profile, or one from a file.
class TargetChooser : public QComboBox {
  Q_OBJECT

 public:
  TargetChooser();

  /// Does not emit `targetChosen`.
  void setTarget(TargetPtr target);

 signals:
  /// Null for none.
  void targetChosen(const irscope::TargetPtr& target);
  void failed(const QString& message);

 private:
  void choose(int row);
  void load(const QString& nameOrPath);

  TargetPtr target_;
};

}  // namespace irscope
