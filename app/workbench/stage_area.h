#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/selection.h"

class QLabel;
class QSplitter;
class QTabBar;

namespace irscope {

class Banner;
class GraphView;
class RewriteBar;
class TextView;

/// The middle of the window: a stage's graph and text, or one of them beside that of another stage.
class StageArea : public QWidget {
  Q_OBJECT

 public:
  StageArea(Selection& selection, Jobs& jobs);
  ~StageArea() override;

  void setSideBySide(bool on);

  GraphView* const graph;
  TextView* const text;
  RewriteBar* const rewriteBar;
  /// Those of the other stage. Null until they are first needed.
  GraphView* baseGraph = nullptr;
  TextView* baseText = nullptr;

 signals:
  void pinsRequested();

 private:
  void showFault();
  void makeBaseViews();
  void arrange();
  void showBase();
  void alignOnceDrawn();
  void carrySelection(const Selection& from, Selection& to);

  Selection& selection_;
  Jobs& jobs_;
  Selection base_;
  Banner* fault_;
  QWidget* captions_;
  QLabel* baseCaption_;
  QLabel* caption_;
  QTabBar* form_;
  QSplitter* splitter_;
  Job loadingBase_;
  Job carrying_;
  bool sideBySide_ = false;
  bool isAligned_ = true;
  bool echoing_ = false;
};

}  // namespace irscope
