#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/viewpoint.h"

class QLabel;
class QLineEdit;

namespace irscope {

class Selection;
class TextArea;

/// The text of the stage on show, under a field to search it. Its commands are its `actions()`.
class TextView : public QWidget {
  Q_OBJECT

 public:
  TextView(Selection& selection, Jobs& jobs);

  TextArea& area() const { return *area_; }
  void startSearch();
  /// 1 for the next match, -1 for the one before.
  void findAgain(int step);

  Viewpoint viewpoint() const;
  /// Scrolls to the same nodes, as far as this stage has them. Emits nothing.
  void setViewpoint(const Viewpoint& viewpoint);

 signals:
  /// By the user's scrolling.
  void viewpointMoved(const irscope::Viewpoint& viewpoint);

 private:
  void addCommands();
  void showStage();
  void search(bool goesToFirst);
  void goToNextUse();

  Selection& selection_;
  TextArea* area_;
  QLineEdit* needle_;
  QLabel* remark_;
  Job searching_;
  Job aligning_;
  bool isAligning_ = false;
};

}  // namespace irscope
