#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/snapshot.h"

class QLabel;

namespace irscope {

class MemoryChart;
class Selection;

/// The buffers of the stage on show, with their lifetimes and the peak. It works only while
/// visible.
class MemoryView : public QWidget {
 public:
  MemoryView(Selection& selection, Jobs& jobs);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  Selection& selection_;
  QLabel* summary_;
  MemoryChart* chart_;
  Job job_;
  /// What the chart shows, or soon will.
  ModulePtr module_;
};

}  // namespace irscope
