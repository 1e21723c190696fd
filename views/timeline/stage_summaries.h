#pragma once

#include <optional>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/timeline/timeline.h"
#include "views/common/jobs.h"

namespace irscope {

class Table;

/// What a row says of a stage. It does not keep the stage in memory.
struct StageSummary {
  int64_t ops = 0;
  /// Empty for an untyped stage.
  std::optional<int64_t> unknown;
  bool changed = true;
  bool truncated = false;
  bool failed = false;
  bool halted = false;
  bool needsPins = false;
  std::string error;
  double milliseconds = 0;
  size_t rewrites = 0;
  StageCost cost;
};

/// Summaries for tables that have a row a stage. A stage is computed or parsed only once its row is
/// in sight; a lowered one, only once the user has gone that far.
class StageSummaries : public QObject {
  Q_OBJECT

 public:
  explicit StageSummaries(Jobs& jobs);

  const TimelinePtr& timeline() const { return timeline_; }
  void setTimeline(TimelinePtr timeline);
  /// The user has asked for this stage.
  void reach(size_t stage);

  /// Null until it is known.
  const StageSummary* of(size_t stage) const;
  /// Whether it will be known without the user's asking for the stage.
  bool isComing(size_t stage) const;

  /// Keeps the rows that are in sight filled in.
  void serve(Table& table);
  /// For when other rows have come into sight without scrolling.
  void fetch();

 signals:
  void timelineChanged();
  void summarized(size_t stage);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  std::optional<size_t> firstMissingIn(const Table& table) const;

  Job job_;
  TimelinePtr timeline_;
  std::vector<std::optional<StageSummary>> summaries_;
  std::vector<Table*> tables_;
  size_t reached_ = 0;
};

}  // namespace irscope
