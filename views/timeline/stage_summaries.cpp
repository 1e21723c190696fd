#include "views/timeline/stage_summaries.h"

#include <QEvent>
#include <QHeaderView>
#include <QScrollBar>

#include "views/common/snapshot.h"
#include "views/common/table.h"

namespace irscope {
namespace {

StageSummary summarize(const Timeline& timeline, size_t index, const Progress& progress) {
  try {
    const StagePtr stage = timeline.stage(index, progress);
    const bool isGraph = timeline.headers()[index].level == Level::Graph;
    const bool isTyped = isGraph && hasTypes(*stage->module);
    return {.ops = stage->counts.ops,
            .unknown = isTyped ? std::optional(stage->counts.unknown) : std::nullopt,
            .changed = stage->changed,
            .truncated = stage->truncated,
            .failed = stage->failed,
            .halted = stage->halted,
            .needsPins = stage->needsPins,
            .error = stage->error,
            .milliseconds = stage->milliseconds,
            .rewrites = stage->history.rewrites.size(),
            .cost = isGraph ? costOf(*stage->module) : StageCost()};
  } catch (const std::runtime_error& error) {
    return {.failed = true, .error = error.what()};
  }
}

}  // namespace

StageSummaries::StageSummaries(Jobs& jobs)
    : job_(jobs, "Counting ops", [](const QString&) { /* Scrolling starts it again. */ }) {}

void StageSummaries::setTimeline(TimelinePtr timeline) {
  job_.cancel();
  timeline_ = std::move(timeline);
  summaries_.assign(timeline_->size(), std::nullopt);
  reached_ = 0;
  emit timelineChanged();
}

void StageSummaries::reach(size_t stage) {
  reached_ = std::max(reached_, stage);
  fetch();
}

const StageSummary* StageSummaries::of(size_t stage) const {
  return stage < summaries_.size() && summaries_[stage] ? &*summaries_[stage] : nullptr;
}

bool StageSummaries::isComing(size_t stage) const {
  return stage <= reached_ || timeline_->headers()[stage].level == Level::Graph;
}

void StageSummaries::serve(Table& table) {
  tables_.push_back(&table);
  table.viewport()->installEventFilter(this);
  connect(table.verticalScrollBar(), &QScrollBar::valueChanged, this, &StageSummaries::fetch);
  connect(table.header(), &QHeaderView::sortIndicatorChanged, this, &StageSummaries::fetch,
          Qt::QueuedConnection);
  connect(this, &StageSummaries::summarized, &table, &Table::refreshRow);
}

bool StageSummaries::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::Show) fetch();
  return false;
}

std::optional<size_t> StageSummaries::firstMissingIn(const Table& table) const {
  if (!table.isVisible()) return std::nullopt;
  // No row has its place before all are known.
  for (size_t stage = 0; table.isSorted() && stage < summaries_.size(); ++stage)
    if (isComing(stage) && !summaries_[stage]) return stage;
  for (QModelIndex index = table.indexAt({0, 0});
       index.isValid() && table.visualRect(index).top() < table.viewport()->height();
       index = table.indexBelow(index)) {
    const auto stage = table.rowAt(index);
    if (stage >= summaries_.size() || !isComing(stage)) continue;
    if (stage > 0 && !summaries_[stage - 1]) return stage - 1;  // for the difference
    if (!summaries_[stage]) return stage;
  }
  return std::nullopt;
}

void StageSummaries::fetch() {
  for (const Table* table : tables_) {
    const auto stage = job_.isRunning() ? std::nullopt : firstMissingIn(*table);
    if (!stage) continue;
    job_.start([timeline = timeline_, index = *stage](
                   const Progress& progress) { return summarize(*timeline, index, progress); },
               [this, index = *stage](const StageSummary& summary) {
                 summaries_[index] = summary;
                 emit summarized(index);
                 fetch();
               });
  }
}

}  // namespace irscope
