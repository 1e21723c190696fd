#pragma once

#include <QWidget>

#include "core/runtime/comparison.h"
#include "views/common/jobs.h"
#include "views/common/snapshot.h"

class QComboBox;
class QLabel;
class QSpinBox;

namespace irscope {

class HeatMaps;
class Selection;
class Table;

/// Runs two stages of the model, lists each layer's error, and shows the selected one's values.
class TensorsView : public QWidget {
 public:
  TensorsView(Selection& selection, Jobs& jobs);

  /// Drops the last run, which was of another model or pipeline.
  void setTimeline(TimelinePtr timeline);
  void run();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Side {
    QComboBox* stage;
    QComboBox* engine;
  };

  Side addSide(QLayout& header, const QString& name, EngineKind engine);
  QWidget* makeViewer();
  RunSpec specOf(const Side& side) const;
  void reset(const QString& message);
  void showComparison(Comparison comparison);
  void followSelection();
  void showLayer(size_t row);
  void showPlane();

  Selection& selection_;
  Side a_{};
  Side b_{};
  QLabel* verdict_;
  Table* layers_;
  QWidget* viewer_ = nullptr;
  QLabel* caption_;
  QSpinBox* channel_;
  HeatMaps* maps_;
  Job comparing_;
  Job capturing_;
  Job slicing_;

  TimelinePtr timeline_;
  ComparisonRequest request_;
  Comparison comparison_;
  std::optional<size_t> shownLayer_;
  TensorPair tensors_;
};

}  // namespace irscope
