#pragma once

#include <QWidget>

#include "core/session/report.h"
#include "views/common/jobs.h"
#include "views/common/overlay.h"

class QComboBox;
class QLabel;
class QTabBar;

namespace irscope {

class Selection;
class Table;

/// What a toolchain offloads, or is predicted to, what keeps the rest on the CPU, and how the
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
  void listPlacement();
  void listLayers();
  void offerColours();
  void compareTargets();
  void listTargets();

  Selection& selection_;
  QTabBar* tabs_;
  QLabel* summary_;
  Table* blockers_;
  Table* partitions_;
  Table* rejections_;
  Table* targets_;
  Table* layers_;
  QComboBox* colours_;
  std::vector<OverlayPtr> overlays_;
  Job job_;
  ReportPtr report_;
  std::vector<TargetOutlook> outlooks_;
  /// It shows all targets only because none is chosen.
  bool offersTargets_ = false;
};

}  // namespace irscope
