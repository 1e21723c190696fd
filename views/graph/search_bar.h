#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/graph/paint/emphasis.h"

class QLabel;
class QLineEdit;

namespace irscope {

class Selection;

/// Finds nodes of the stage on show, and selects them in turn. Hidden until it is started.
class SearchBar : public QWidget {
  Q_OBJECT

 public:
  SearchBar(Selection& selection, Jobs& jobs);

  void start();
  /// Null while nothing is searched for.
  const NodeList& found() const { return found_; }

 signals:
  void foundChanged();
  void dismissed();

 private:
  void search(bool selectsFirst);
  void step(int direction);
  void dismiss();
  void updateCount();

  Selection& selection_;
  QLineEdit* query_;
  QLabel* count_;
  Job searching_;
  NodeList found_;
};

}  // namespace irscope
