#pragma once

#include <QWidget>

#include "core/session/report.h"
#include "views/common/trickle.h"
#include "views/inspector/page.h"

class QTextBrowser;

namespace irscope {

class Selection;

/// Describes the selected node, or else the stage.
class Inspector : public QWidget {
  Q_OBJECT

 public:
  Inspector(Selection& selection, Jobs& jobs);

  void setReport(ReportPtr report);

 signals:
  /// The user wants to see what the selected node is there.
  void stageChosen(size_t stage);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void describe();
  void followThroughLog();
  void render();
  void openSource();
  void followLink(const QUrl& link);

  Selection& selection_;
  QTextBrowser* browser_;
  Job job_;
  Job reading_;
  Trickle<HistoryStep> history_;
  ReportPtr report_;
  /// What the page on show is about.
  Place shown_;
  Page page_;
  bool hasHistory_ = false;
};

}  // namespace irscope
