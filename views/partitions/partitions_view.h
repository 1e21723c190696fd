#pragma once

#include <QWidget>

#include "core/session/report.h"
#include "views/common/jobs.h"

class QLabel;
class QTabBar;

namespace irscope {

class Selection;
class Table;

/// What the target's toolchain is predicted to offload, what keeps the rest on the CPU, and how the
/// other targets would do.
class PartitionsView : public QWidget {
  Q_OBJECT

 public:
  PartitionsView(Selection& selection, Jobs& jobs);

  /// Null while it is being made.
  void setReport(ReportPtr report);
  void showTargets();

 signals:
  void targetChosen(const irscope::TargetPtr& target);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void listPrediction();
  void compareTargets();
  void listTargets();

  Selection& selection_;
  QTabBar* tabs_;
  QLabel* summary_;
  QLabel* notes_;
  Table* blockers_;
  Table* partitions_;
  Table* rejections_;
  Table* targets_;
  Job job_;
  ReportPtr report_;
  std::vector<TargetOutlook> outlooks_;
};

}  // namespace irscope
