#include "views/timeline/pass_list.h"

#include <QCheckBox>
#include <QHeaderView>

#include <algorithm>
#include <array>

#include "views/common/widgets.h"
#include "views/timeline/stage_search.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {
namespace {

QString phaseTitleOf(const StageHeader& header) {
  if (header.level >= Level::Llvm) return "LLVM";
  if (header.level != Level::Graph) return "Lower";
  constexpr std::array kTitles{"Read",  "Optimise", "Convert", "Partition and fuse",
                               "Lower", "Lower"};
  return kTitles.at(static_cast<size_t>(header.phase));
}

}  // namespace

PassList::PassList(StageSummaries& summaries, Jobs& jobs)
    : summaries_(summaries),
      search_(new StageSearch(jobs)),
      table_(new Table("Passes", passColumns())),
      changedOnly_(new QCheckBox("Hide idle", this)) {
  QVBoxLayout* column = stackIn(this);
  column->addWidget(search_);
  column->addWidget(table_);
  table_->allowTallRows();
  table_->setPlaceholder("No pass matches.");
  changedOnly_->setChecked(true);
  changedOnly_->setToolTip("Hide the passes that changed nothing, or that leave the count alone");
  changedOnly_->setFocusPolicy(Qt::TabFocus);
  setTone(*changedOnly_, Tone::Muted);
  setFocusProxy(table_);
  setMinimumWidth(200);
  summaries_.serve(
      *table_,
      [this](size_t row) {
        const bool isNeeded = row < rows_.size() && !search_->query();
        return isNeeded ? stagesShownBy(rows_[row], *summaries_.timeline()) : std::vector<size_t>();
      },
      false);

  connect(table_, &Table::rowChosen, this, [this](size_t row) {
    if (!rows_[row].isBranch()) choose(rows_[row].first);
  });
  connect(table_, &Table::rowToggled, this, &PassList::toggle);
  connect(table_, &Table::rowOpened, this,
          [this](size_t row) { emit passOpened(rows_[row].first); });
  connect(table_->header(), &QHeaderView::sortIndicatorChanged, this, &PassList::listRows);
  connect(search_, &StageSearch::changed, this, &PassList::listRows);
  connect(search_, &StageSearch::stageChosen, this, &PassList::choose);
  connect(&summaries_, &StageSummaries::timelineChanged, this, &PassList::startAfresh);
  connect(
      &summaries_, &StageSummaries::summarized, this, [this](const std::vector<size_t>& stages) {
        for (const size_t stage : stages) {
          updateHidden(stage);
          hasUnknowns_ |= summaries_.of(stage)->isTyped && summaries_.of(stage)->counts.unknown > 0;
        }
        // Rows that are hidden, or that wrap anew, must not push the current one out of sight.
        const bool wasInSight =
            table_->viewport()->rect().intersects(table_->visualRect(table_->currentIndex()));
        showColumns();
        table_->refresh();
        if (wasInSight && std::ranges::count(stages, current_) > 0)
          table_->setChosenRow(rowOf(current_));
      });
  connect(changedOnly_, &QCheckBox::toggled, this, &PassList::listRows);
}

void PassList::startAfresh() {
  tree_ = PassTree(summaries_.timeline()->headers());
  hasUnknowns_ = false;
  search_->setTimeline(summaries_.timeline());
}

void PassList::listRows() {
  if (!summaries_.timeline()) return;
  const size_t count = summaries_.timeline()->size();
  const bool isFlat =
      table_->isSorted() || search_->filters() || (search_->query() && changedOnly_->isChecked());
  table_->clearSelection();
  rows_ = isFlat ? std::vector<PassTree::Row>() : tree_.rows();
  for (size_t stage = 0; isFlat && stage < count; ++stage)
    if (!isLeftOut(stage)) rows_.push_back({stage, stage + 1});
  table_->replaceRows(rows_.size(), [this](size_t row) {
    if (row >= rows_.size()) return std::vector<Cell>();
    std::vector<Cell> cells = cellsOf(rows_[row], summaries_, *search_);
    if (!cells.empty()) cells[NameColumn].heading = headingOf(rows_[row].first);
    return cells;
  });
  showColumns();
  for (size_t row = 0; row < rows_.size(); ++row)
    if (!rows_[row].isBranch() && isIdle(rows_[row].first)) table_->setRowShown(row, false);
  table_->setChosenRow(rowOf(current_), false);
  summaries_.fetch();
}

void PassList::showColumns() {
  const Timeline& timeline = *summaries_.timeline();
  const bool counts = search_->query().has_value();
  const bool isTimed = std::ranges::any_of(timeline.headers(), [](const StageHeader& header) {
    return header.dump && header.dump->timedStages > 0;
  });
  table_->setColumnHidden(OpsColumn, counts || isTimed);
  table_->setColumnHidden(ChangeColumn, counts);
  table_->setColumnHidden(UnknownColumn,
                          counts || isTimed || !hasUnknowns_ || !timeline.can(Can::ShowShapes));
  table_->setColumnHidden(TimeColumn, counts || !isTimed);
  table_->setColumnHidden(HitsColumn, !counts);
}

void PassList::choose(size_t stage) {
  if (const std::optional<Query>& query = search_->query(); query && search_->countAt(stage) > 0)
    emit hitChosen(stage, *query);
  else
    emit stageChosen(stage);
}

void PassList::toggle(size_t row) {
  if (!rows_[row].isBranch()) return emit passToggled(rows_[row].first);
  const bool isChosen = table_->chosenRow() == row;
  tree_.toggle(rows_[row]);
  listRows();
  if (isChosen) table_->setChosenRow(row);
}

std::optional<size_t> PassList::rowOf(size_t stage) const {
  const auto next = std::ranges::upper_bound(rows_, stage, {}, &PassTree::Row::first);
  if (next == rows_.begin() || next[-1].end <= stage) return std::nullopt;
  return next - rows_.begin() - 1;
}

void PassList::setCurrentStage(size_t stage) {
  updateHidden(std::exchange(current_, stage));
  if (tree_.reveal(stage)) listRows();
  updateHidden(stage);
  table_->setChosenRow(rowOf(stage));
}

std::optional<size_t> PassList::neighbour(int direction) const {
  const size_t count = summaries_.timeline()->size();
  // Below zero it wraps round, and so ends the loop too.
  for (size_t stage = current_ + direction; stage < count; stage += direction)
    if (!isIdle(stage) && !isLeftOut(stage)) return stage;
  return std::nullopt;
}

QString PassList::headingOf(size_t stage) const {
  const auto& headers = summaries_.timeline()->headers();
  if (phaseTitleOf(headers.front()) == phaseTitleOf(headers.back())) return {};
  size_t above = stage;
  while (above > 0 && isIdle(above - 1)) --above;
  const QString title = phaseTitleOf(headers[stage]);
  return above == 0 || phaseTitleOf(headers[above - 1]) != title ? title : QString();
}

bool PassList::isIdle(size_t stage) const {
  const StageSummary* summary = summaries_.of(stage);
  const StageHeader& header = summaries_.timeline()->headers()[stage];
  const bool isUnchanged =
      header.isIdle || (summary && !summary->changed && !summary->failed && !summary->truncated);
  // A pass that is switched off stays, or it could not be switched on again.
  const bool stays = stage == current_ || header.skipped || (header.dump && header.dump->gravest);
  // A slow pass is of interest though it changes nothing.
  const bool isAskedFor = search_->filters() || search_->query() ||
                          table_->header()->sortIndicatorSection() == TimeColumn;
  return changedOnly_->isChecked() && isUnchanged && !stays && !isAskedFor;
}

bool PassList::isLeftOut(size_t stage) const {
  if (search_->query())
    return changedOnly_->isChecked() && (!search_->countAt(stage) || search_->staysAt(stage));
  return search_->filters() && !search_->lets(summaries_.timeline()->headers()[stage]);
}

void PassList::updateHidden(size_t stage) {
  if (const auto row = rowOf(stage); row && !rows_[*row].isBranch())
    table_->setRowShown(*row, !isIdle(stage));
}

}  // namespace irscope
