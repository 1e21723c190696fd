#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <QUndoStack>

#include "app/document/advisor.h"
#include "app/document/opening.h"
#include "app/document/position.h"
#include "app/document/visits.h"
#include "core/session/split.h"

namespace irscope {

class Selection;

/// What is open, and the jobs that compute it. It feeds the selection one stage at a time.
class Document : public QObject {
  Q_OBJECT

 public:
  Document(Selection& selection, Jobs& jobs);
  ~Document() override;

  /// Null until something is open.
  const TimelinePtr& timeline() const { return timeline_; }
  /// The stage that is on show, or on its way.
  size_t stage() const { return stage_; }
  /// Likewise, within a pass: how many of its rewrites have been made.
  std::optional<size_t> rewrites() const { return rewrites_; }
  const DiffBase& diffBase() const { return base_; }
  QUndoStack& history() { return history_; }
  Advisor& advisor() { return advisor_; }
  /// "detector.onnx", "Pasted text".
  QString title() const;
  /// A path in the document's folder, made of its name and `ending`.
  QString pathBeside(const QString& ending) const;
  QString folder() const;
  /// Null if there is none, or if it was only suggested.
  TargetPtr chosenTarget() const;
  /// What would open this document again as it is now.
  OpenRequest requestToReopen() const;

  /// What is open stays so if this fails.
  void open(const Opening& opening);
  void open(OpenRequest request) { open(Opening(std::move(request))); }
  void reload();
  /// Opens the model again, now reading weights that lie outside its folder.
  void allowOutsideData();
  void showStage(size_t stage);
  /// Also brings what the selected node is there into sight.
  void revealInStage(size_t stage);
  void setDiffBase(const DiffBase& base);

  /// Shows the current pass after `count` of its rewrites, and selects what the last one made.
  void showRewrites(size_t count);
  /// Of the selected node. -1 is back, and only for a log.
  void runToChange(int direction);
  /// Selects the first node of that stage that a search has counted.
  void showHit(size_t stage, const Query& query);

  /// -1 is back, 1 forward.
  bool canRetrace(int direction) const { return visits_.canGo(direction); }
  void retrace(int direction);

  /// These can be undone. `description` is imperative.
  void changeOptions(const PipelineOptions& options, const QString& description);
  void togglePass(size_t stage);
  void setTarget(const TargetPtr& target);
  /// Shows what these files say of the model.
  void setReports(std::vector<std::string> paths);
  void applyExactFixes();

  /// As ONNX or as text, by the path's suffix.
  void exportStage(const Place& stage, const std::string& path, std::optional<int64_t> opset = {});
  /// Splits the open model under these options.
  void split(const PipelineOptions& options, SplitRequest request);

 signals:
  /// Another document; `timelineChanged` follows.
  void opened();
  /// Also after a reload and after a change of options.
  void timelineChanged();
  /// `stage()`, `rewrites()` or `diffBase()` may have changed.
  void stageRequested(size_t stage);
  void failed(const QString& message);
  void succeeded(const QString& message);

 private:
  class OptionsChange;
  /// What becomes of the selection once a stage is ready.
  enum class Arrival : uint8_t { HoldStill, Reveal, FocusOnRewrite };

  void replaceTimeline(TimelinePtr timeline);
  void announceTimeline(Arrival arrival);
  void goTo(const Place& place);
  void load(size_t stage, std::optional<size_t> rewrites, Arrival arrival);
  void arrive(const SnapshotPtr& snapshot, NodeId node, Arrival arrival);
  void stayWithWhatIsShown();
  void watchFiles();
  std::vector<std::string> ownCutFiles() const;

  Selection& selection_;
  Jobs& jobs_;
  Advisor advisor_;
  Job opening_;
  Job loading_;
  Job compiling_;
  Job searching_;
  Job fixing_;
  Job exporting_;
  QUndoStack history_;
  QFileSystemWatcher watcher_;
  QTimer reloadDelay_;

  TimelinePtr timeline_;
  std::shared_ptr<const OpenRequest> request_;
  TargetPtr suggestedTarget_;
  size_t stage_ = 0;
  std::optional<size_t> rewrites_;
  DiffBase base_;
  /// What the user last selected. It is followed from there, so it comes back after a stage that
  /// does not have it.
  Place anchor_;
  Visits visits_;
};

}  // namespace irscope
