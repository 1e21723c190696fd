#pragma once

#include <QWidget>

class QBoxLayout;
class QLabel;
class QSlider;

namespace irscope {

class Selection;

/// While the user steps within a pass: which rewrite was just made, by which rule, and on what.
class RewriteBar : public QWidget {
  Q_OBJECT

 public:
  explicit RewriteBar(Selection& selection);

  /// Adds a button at the left.
  void addCommand(QAction* action);

 signals:
  void rewritesChosen(size_t count);

 private:
  void showStage();

  Selection& selection_;
  QBoxLayout* buttons_;
  QSlider* slider_;
  QLabel* count_;
  QLabel* rule_;
  QLabel* nodes_;
};

}  // namespace irscope
