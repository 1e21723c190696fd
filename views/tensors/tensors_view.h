#pragma once

#include <QWidget>

#include "core/runtime/diagnosis/sentences.h"
#include "core/session/run_settings.h"
#include "views/common/jobs.h"
#include "views/common/snapshot.h"

class QHBoxLayout;
class QLabel;

namespace irscope {

class ErrorChart;
class LayerTable;
class OverlaySwitch;
class RunChooser;
class Selection;
class TensorViewer;
class VerdictCard;

/// Compares two runs of the model, says where they part, and shows the selected layer's values.
class TensorsView : public QWidget {
  Q_OBJECT

 public:
  TensorsView(Selection& selection, Jobs& jobs);

  /// Drops the last run, which was of another model or pipeline.
  void setTimeline(TimelinePtr timeline);
  void run();

  const RunSettings& settings() const { return settings_; }
  void setInputs(std::vector<InputFile> files, uint64_t seed);

 signals:
  /// To see the chosen layer there.
  void graphRequested();
  /// `description` is imperative.
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);
  void settingsChanged(const irscope::RunSettings& settings);
  /// A file was written.
  void succeeded(const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void addCommands();
  void fillHeader(QHBoxLayout& header);
  QWidget* makeBody();
  void editSettings();
  void runAt(size_t stageOnShow);
  void reset(const QString& message);
  void showComparison(const Diagnosis& diagnosis);
  void amend(const std::function<void(Diagnosis&)>& change);
  void findPass();
  void applyFix();
  void avoidPass();
  void saveReport();
  void saveReproducer();
  void followSelection();
  void chooseRow(size_t row);
  void showRow(size_t row);

  Selection& selection_;
  RunChooser* chooser_;
  OverlaySwitch* colouring_;
  QLabel* figures_;
  VerdictCard* verdict_;
  ErrorChart* chart_;
  LayerTable* layers_;
  TensorViewer* viewer_;
  QAction* bisect_ = nullptr;
  QAction* report_ = nullptr;
  QAction* reproducer_ = nullptr;
  Job comparing_;
  Job fixing_;
  Job bisecting_;
  Job listing_;
  Job reporting_;
  Job reproducing_;

  TimelinePtr timeline_;
  RunSettings settings_;
  /// Null until a run has finished.
  std::shared_ptr<const Diagnosis> diagnosis_;
  std::optional<size_t> shownRow_;
  /// The node whose weights are on show in place of a row.
  Place shownWeights_;
  /// A fix was applied, and is to be seen to work.
  bool runsNext_ = false;
};

}  // namespace irscope
