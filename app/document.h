#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <QUndoStack>

#include "views/common/jobs.h"
#include "views/common/report.h"
#include "views/findings/offers.h"

namespace irscope {

class Selection;

struct OpenRequest {
  std::vector<std::string> paths;
  /// Pasted, if there are no paths.
  std::string text;
  PipelineOptions options;
  /// By index or name; empty for the default.
  std::string stage;
  /// Whether to assume a target where `options` has none and offload is a likely question.
  bool suggestTarget = true;
};

/// What is open, and the jobs that compute it. It feeds the selection one stage at a time.
class Document : public QObject {
  Q_OBJECT

 public:
  Document(Selection& selection, Jobs& jobs);

  /// Null until something is open.
  const TimelinePtr& timeline() const { return timeline_; }
  /// The stage that is on show, or on its way.
  size_t stage() const { return stage_; }
  const DiffBase& diffBase() const { return base_; }
  QUndoStack& history() { return history_; }

  /// What is open stays so if this fails.
  void open(OpenRequest request);
  void reload();
  void showStage(size_t stage);
  void setDiffBase(const DiffBase& base);

  /// These can be undone. `description` is imperative.
  void changeOptions(const PipelineOptions& options, const QString& description);
  void togglePass(size_t stage);
  void setTarget(const TargetPtr& target);
  void applyFix(const Fix& fix);

  /// Writes the stage on show.
  void exportOnnx(const std::string& path);

 signals:
  /// Another document; `timelineChanged` follows.
  void opened();
  /// Also after a reload and after a change of options.
  void timelineChanged();
  void stageRequested(size_t stage);
  /// Null while a new one is being made.
  void reportChanged(const irscope::ReportPtr& report);
  void offersChanged(const irscope::Offers& offers);
  void failed(const QString& message);
  void succeeded(const QString& message);

 private:
  class OptionsChange;

  void replaceTimeline(TimelinePtr timeline);
  void announceTimeline();
  void goTo(const Place& place);
  void loadStage(bool reveal);
  void makeReport();
  void makeOffers(const ReportPtr& report);
  void watchFiles();

  Selection& selection_;
  Job opening_;
  Job loading_;
  Job reporting_;
  Job offering_;
  Job exporting_;
  QUndoStack history_;
  QFileSystemWatcher watcher_;
  QTimer reloadDelay_;

  TimelinePtr timeline_;
  size_t stage_ = 0;
  DiffBase base_;
  /// What the user last selected. It is followed from there, so it comes back after a stage that
  /// does not have it.
  Place anchor_;
  /// What the latest report was started for.
  Place reported_;
};

}  // namespace irscope
