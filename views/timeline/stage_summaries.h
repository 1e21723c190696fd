#pragma once

#include <optional>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/timeline/timeline.h"
#include "views/common/jobs.h"

namespace irscope {

class Table;

/// What a row says of a stage. It does not keep the stage in memory.
struct StageFigures {
  /// Its counts are only the totals.
  StageSummary summary;
  /// A dump has to be read whole for this, so it is left out until a table shows it.
  std::optional<StageCost> cost;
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
  const StageCost* costAt(size_t stage) const;
  /// Whether it will be known without the user's asking for the stage.
  bool isComing(size_t stage) const;

  /// The stages whose summaries a row shows.
  using Needs = std::function<std::vector<size_t>(size_t row)>;
  /// Keeps the rows that are in sight filled in.
  void serve(Table& table, Needs needs, bool showsCost);
  /// For when other rows have come into sight without scrolling.
  void fetch();

 signals:
  void timelineChanged();
  void summarized(const std::vector<size_t>& stages);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Client {
    const Table* table = nullptr;
    Needs needs;
    bool showsCost = false;
  };

  std::vector<size_t> missingFor(const Client& client) const;

  Job job_;
  TimelinePtr timeline_;
  std::vector<std::optional<StageFigures>> figures_;
  std::vector<Client> clients_;
  size_t reached_ = 0;
};

}  // namespace irscope
