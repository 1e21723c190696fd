#pragma once

#include <QWidget>

class QLabel;
class QLineEdit;

namespace irscope {

class Selection;
class TextArea;

/// The text of the stage on show, under a field to search it.
class TextView : public QWidget {
 public:
  explicit TextView(Selection& selection);

  TextArea& area() const { return *area_; }
  void startSearch();
  /// 1 for the next match, -1 for the one before.
  void findAgain(int step);

 private:
  void search();

  TextArea* area_;
  QLineEdit* needle_;
  QLabel* count_;
  size_t matches_ = 0;
};

}  // namespace irscope
