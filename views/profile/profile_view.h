#pragma once

#include <QWidget>

#include "core/session/run.h"
#include "views/common/jobs.h"
#include "views/common/snapshot.h"

class QComboBox;
class QLabel;

namespace irscope {

class OverlaySwitch;
class Selection;
class Table;

/// Times each kernel of the compiled model, lists them, and colours the graph by time.
class ProfileView : public QWidget {
  Q_OBJECT

 public:
  ProfileView(Selection& selection, Jobs& jobs);

  /// Drops the last profile, which was of another model or pipeline.
  void setTimeline(TimelinePtr timeline);
  void setSettings(const RunSettings& settings) { settings_ = settings; }
  void run();

 signals:
  /// A run was asked for from a menu, so the panel should come to the front.
  void started();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void reset(const QString& message);
  void showMeasurement(std::shared_ptr<const RunReport> measurement);
  void followSelection();
  void chooseKernel(size_t row);
  void saveTrace();

  Selection& selection_;
  QComboBox* threads_;
  QLabel* summary_;
  OverlaySwitch* colouring_;
  QWidget* save_;
  Table* kernels_;
  Job measuring_;
  Job saving_;

  TimelinePtr timeline_;
  RunSettings settings_;
  std::shared_ptr<const RunReport> measurement_;
};

}  // namespace irscope
