#include "views/timeline/stage_summaries.h"

#include <QDeadlineTimer>
#include <QEvent>
#include <QHeaderView>
#include <QScrollBar>

#include "views/common/snapshot.h"
#include "views/common/table.h"

namespace irscope {
namespace {

StageFigures summarize(const Timeline& timeline, size_t index, bool withCost,
                       const Progress& progress) {
  try {
    StageFigures figures{timeline.summary(index, progress)};
    figures.summary.counts.byOp.clear();
    figures.summary.kinds.clear();
    const StageHeader& header = timeline.headers()[index];
    figures.summary.isTyped &= header.level == Level::Graph;
    if (header.level == Level::Graph && (withCost || !header.dump))
      figures.cost = costOf(*timeline.stage(index, progress)->module);
    return figures;
  } catch (const std::runtime_error& error) {
    return {{.failed = true, .error = error.what()}, StageCost()};
  }
}

}  // namespace

StageSummaries::StageSummaries(Jobs& jobs)
    : job_(jobs, "Counting ops", [](const QString&) { /* Scrolling starts it again. */ }) {}

void StageSummaries::setTimeline(TimelinePtr timeline) {
  job_.cancel();
  timeline_ = std::move(timeline);
  figures_.assign(timeline_->size(), std::nullopt);
  reached_ = 0;
  emit timelineChanged();
}

void StageSummaries::reach(size_t stage) {
  reached_ = std::max(reached_, stage);
  fetch();
}

const StageSummary* StageSummaries::of(size_t stage) const {
  return stage < figures_.size() && figures_[stage] ? &figures_[stage]->summary : nullptr;
}

const StageCost* StageSummaries::costAt(size_t stage) const {
  return stage < figures_.size() && figures_[stage] && figures_[stage]->cost
             ? &*figures_[stage]->cost
             : nullptr;
}

bool StageSummaries::isComing(size_t stage) const {
  return stage <= reached_ || timeline_->headers()[stage].level == Level::Graph;
}

void StageSummaries::serve(Table& table, Needs needs, bool showsCost) {
  clients_.push_back({&table, std::move(needs), showsCost});
  table.viewport()->installEventFilter(this);
  connect(table.verticalScrollBar(), &QScrollBar::valueChanged, this, &StageSummaries::fetch);
  connect(table.header(), &QHeaderView::sortIndicatorChanged, this, &StageSummaries::fetch,
          Qt::QueuedConnection);
}

bool StageSummaries::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::Show) fetch();
  return false;
}

std::vector<size_t> StageSummaries::missingFor(const Client& client) const {
  const Table& table = *client.table;
  std::vector<size_t> missing;
  const auto note = [&](size_t row) {
    for (const size_t stage : client.needs(row))
      if (stage < figures_.size() && isComing(stage) &&
          !(client.showsCost ? costAt(stage) != nullptr : of(stage) != nullptr) &&
          (missing.empty() || missing.back() < stage))
        missing.push_back(stage);
  };
  if (!table.isVisible()) return missing;
  // No row has its place before all are known.
  for (int row = 0; table.isSorted() && row < table.model()->rowCount(); ++row) note(row);
  for (QModelIndex index = table.indexAt({0, 0});
       missing.empty() && index.isValid() &&
       table.visualRect(index).top() < table.viewport()->height();
       index = table.indexBelow(index))
    note(table.rowAt(index));
  return missing;
}

void StageSummaries::fetch() {
  for (const Client& client : clients_) {
    const std::vector<size_t> stages =
        job_.isRunning() ? std::vector<size_t>() : missingFor(client);
    if (stages.empty()) continue;
    job_.start(
        [timeline = timeline_, stages, withCost = client.showsCost](const Progress& progress) {
          const QDeadlineTimer turn(std::chrono::milliseconds(stages.size() > 2 ? 400 : 0));
          std::vector<StageFigures> figures;
          while (figures.empty() || (figures.size() < stages.size() && !turn.hasExpired()))
            figures.push_back(summarize(*timeline, stages[figures.size()], withCost, progress));
          return figures;
        },
        [this, stages](const std::vector<StageFigures>& figures) {
          for (size_t index = 0; index < figures.size(); ++index)
            figures_[stages[index]] = figures[index];
          emit summarized({stages.begin(), stages.begin() + std::ssize(figures)});
          fetch();
        });
  }
}

}  // namespace irscope
