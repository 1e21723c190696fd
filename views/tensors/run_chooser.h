#pragma once

#include <QWidget>

#include "core/runtime/diagnosis/sentences.h"
#include "views/tensors/run_settings.h"

class QComboBox;

namespace irscope {

/// What is to be compared, before any file is read.
struct RunChoice {
  RunSpec a;
  RunSpec b;
  /// Either replaces the timeline of `b`.
  std::string otherModel;
  std::string savedTensors;
};

/// Reads the files and compares. Slow; any thread may call.
Diagnosis diagnose(const RunChoice& choice, const RunSettings& settings, const Progress& progress);

/// A stage and an engine for A, and for B those or a file.
class RunChooser : public QWidget {
 public:
  RunChooser();

  /// The choice stays if `isSameModel`.
  void setTimeline(TimelinePtr timeline, bool isSameModel);
  RunChoice choice(size_t stageOnShow) const;

  void askForModel();
  void askForTensors(bool folder);

 private:
  struct Side {
    QComboBox* stage;
    QComboBox* engine;
  };

  Side addSide(const QString& name, EngineKind engine);
  void listStages();
  void chooseFile(const std::string& path, bool isModel);
  void referenceChanged();
  RunSpec specOf(const Side& side, size_t stageOnShow) const;

  TimelinePtr timeline_;
  Side a_{};
  Side b_{};
  /// The file that B can be, if the user has named one.
  std::string file_;
  bool fileIsModel_ = false;
  /// The row of B's box that was last a real choice.
  int reference_ = 1;
};

}  // namespace irscope
