#pragma once

#include <QComboBox>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// Whose compiler makes the stages: irscope's, or another, as bundled or in the user's own Python.
class ToolchainChooser : public QComboBox {
  Q_OBJECT

 public:
  ToolchainChooser();

  /// Does not emit `optionsChosen`.
  void setTimeline(TimelinePtr timeline);

 signals:
  /// `description` is imperative.
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);
  void pageRequested();

 private:
  void list();
  void choose(int row);
  void use(const std::string& name, const std::string& python);

  TimelinePtr timeline_;
};

}  // namespace irscope
