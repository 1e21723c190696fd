#pragma once

#include <QWidget>

#include <array>

#include "views/common/snapshot.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace irscope {

class Selection;

/// Names the stage on show, and counts how it differs from a base that the user can choose.
class StageBar : public QWidget {
  Q_OBJECT

 public:
  explicit StageBar(Selection& selection);

  void setTimeline(const Timeline& timeline);
  void setBase(const DiffBase& base);

 signals:
  void baseChosen(const irscope::DiffBase& base);

 private:
  void showStage();
  void goToNext(Mark mark);

  Selection& selection_;
  QLabel* name_;
  QLabel* summary_;
  /// Added, changed, removed.
  std::array<QToolButton*, 3> counts_{};
  QLabel* against_;
  QComboBox* base_;
  bool sideBySide_ = false;
};

}  // namespace irscope
