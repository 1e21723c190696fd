#pragma once

#include <QWidget>

#include "core/session/compare.h"

class QComboBox;

namespace irscope {

/// A stage and an engine for A, and for B those or a file.
class RunChooser : public QWidget {
 public:
  RunChooser();

  /// The choice stays if `isSameModel`.
  void setTimeline(TimelinePtr timeline, bool isSameModel);
  CompareRequest choice(size_t stageOnShow) const;

 private:
  struct Side {
    QComboBox* stage;
    QComboBox* engine;
  };

  Side addSide(const QString& name, std::string_view engine);
  void listStages();
  void askForModel();
  void askForTensors(bool folder);
  void chooseFile(const std::string& path, bool isModel);
  void referenceChanged();
  std::string stageOf(const Side& side, size_t stageOnShow) const;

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
