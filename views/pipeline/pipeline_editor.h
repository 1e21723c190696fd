#pragma once

#include <QWidget>

#include "core/compiler/timeline/timeline.h"

class QComboBox;
class QStackedWidget;

namespace irscope {

class KeptList;
class PassOrder;
class ToolchainForm;
class Selection;

/// Edits how a model is compiled: layout, precision, and which passes run in which order. Its
/// commands are its `actions()`.
class PipelineEditor : public QWidget {
  Q_OBJECT

 public:
  explicit PipelineEditor(Selection& selection);

  void setTimeline(TimelinePtr timeline);

 signals:
  /// `description` is imperative.
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);
  void failed(const QString& message);
  void succeeded(const QString& message);

 private:
  QWidget* makeForm();
  void addCommands();
  void chooseLayout(int index);
  void choosePrecision(int index);
  void resetToDefault();
  void load(const QString& presetOrPath);
  void save(const QString& path);

  QStackedWidget* pages_;
  QComboBox* layout_;
  QComboBox* precision_;
  PassOrder* order_;
  KeptList* kept_;
  ToolchainForm* toolchain_;
  QMenu* presets_;
  QAction* load_ = nullptr;
  QAction* save_ = nullptr;
  TimelinePtr timeline_;
};

}  // namespace irscope
