#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/snapshot.h"

class QComboBox;
class QLabel;

namespace irscope {

class Banner;
class MemoryChart;
class Selection;

/// Buffers with their lifetimes and the peak: those of the stage on show or, for a model, those
/// that the compiled engine plans. It works only while visible.
class MemoryView : public QWidget {
  Q_OBJECT

 public:
  MemoryView(Selection& selection, Jobs& jobs);

 signals:
  void pinsRequested();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Analysis;

  void refresh();
  void showAnalysis(const Analysis& analysis);
  void markSelection();
  void pick(NodeId node);

  Selection& selection_;
  QLabel* summary_;
  QComboBox* source_;
  Banner* request_;
  MemoryChart* chart_;
  Job analyzing_;
  Job following_;
  /// What the chart shows; it has no module while that is being worked out.
  Place charted_;
};

}  // namespace irscope
