#include "views/timeline/pass_list.h"

#include <QCheckBox>
#include <QScrollBar>

#include "views/common/snapshot.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

constexpr int kUnknownColumn = 3;

Table* makeTable() {
  return new Table("Passes", {{"", 0, Column::Kind::Checkable},
                              {"Ops", 40, Column::Kind::Number},
                              {"Δ", 44, Column::Kind::Number},
                              {"?", 38, Column::Kind::Number}});
}

QString compact(int64_t count) {
  return count < 10'000 ? qcat(count) : qcat((count + 500) / 1000, 'k');
}

Cell deltaCell(int64_t delta, bool changed) {
  if (delta == 0 && changed)
    return {.text = "~", .tone = Tone::Warning, .tooltip = "Changed, with as many ops as before"};
  if (delta == 0) return {};
  return {.text = (delta > 0 ? "+" : "−") + compact(std::abs(delta)),
          .tone = delta > 0 ? Tone::Accent : Tone::Good};
}

}  // namespace

QString shortStageName(const std::string& name) {
  const size_t scope = std::string_view(name).substr(0, name.find('<')).rfind("::");
  return abridged(qstr(scope == std::string::npos ? name : name.substr(scope + 2)), 200);
}

PassList::PassList(Jobs& jobs)
    : table_(makeTable()),
      changedOnly_(new QCheckBox("Hide unchanged")),
      job_(jobs, "Counting ops", [](const QString&) { /* Scrolling starts it again. */ }) {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column, "Passes");
  header->addStretch(1);
  header->addWidget(changedOnly_);
  column->addWidget(table_);
  changedOnly_->setToolTip("Hide the passes that changed nothing");
  changedOnly_->setFocusPolicy(Qt::TabFocus);
  setTone(*changedOnly_, Tone::Muted);
  setFocusProxy(table_);

  connect(table_, &Table::rowChosen, this, &PassList::stageChosen);
  connect(table_, &Table::rowToggled, this, &PassList::passToggled);
  connect(table_->verticalScrollBar(), &QScrollBar::valueChanged, this, &PassList::fetch);
  connect(changedOnly_, &QCheckBox::toggled, this, &PassList::updateHidden);
}

void PassList::setTimeline(TimelinePtr timeline) {
  job_.cancel();
  const int scrolled = table_->verticalScrollBar()->value();
  table_->clearRows();
  timeline_ = std::move(timeline);
  summaries_.assign(timeline_->size(), std::nullopt);
  table_->setRows(summaries_.size(), [this](size_t stage) { return cellsOf(stage); });
  table_->setColumnHidden(kUnknownColumn, timeline_->format() == Format::Llvm);
  // Other compilers' passes have long names.
  setMinimumWidth(timeline_->isModel() || timeline_->size() <= 2 ? 272 : 310);
  table_->doItemsLayout();
  table_->verticalScrollBar()->setValue(scrolled);
}

void PassList::setCurrentStage(size_t stage) {
  current_ = stage;
  table_->setRowHidden(static_cast<int>(stage), {}, false);
  table_->setChosenRow(stage);
  fetch();
}

std::optional<size_t> PassList::neighbour(int direction) const {
  // Below zero it wraps round, and so ends the loop too.
  for (size_t stage = current_ + direction; stage < summaries_.size(); stage += direction)
    if (!isHidden(stage)) return stage;
  return std::nullopt;
}

void PassList::resizeEvent(QResizeEvent*) { fetch(); }

PassList::Summary PassList::summarize(const Timeline& timeline, size_t index,
                                      const Progress& progress) {
  try {
    const StagePtr stage = timeline.stage(index, progress);
    return {stage->counts.ops,
            hasTypes(*stage->module) ? std::optional(stage->counts.unknown) : std::nullopt,
            stage->changed,
            stage->truncated,
            stage->failed,
            stage->error,
            stage->milliseconds};
  } catch (const std::runtime_error& error) {
    return {.failed = true, .error = error.what()};
  }
}

std::vector<Cell> PassList::cellsOf(size_t stage) const {
  const StageHeader& header = timeline_->headers()[stage];
  Cell name{.text = shortStageName(header.name),
            .tooltip = qcat(stage, ": ", header.name, '\n', header.summary)};
  if (header.switchable) name.checked = !header.skipped;
  if (!timeline_->isModel()) name.margin = qcat(stage);
  const std::optional<Summary>& summary = summaries_[stage];
  if (!summary) return {name, {.text = "…", .tone = Tone::Muted}};

  if (!summary->changed) name.tone = Tone::Muted;
  if (timeline_->isModel()) name.tooltip += qcat('\n', fixed(summary->milliseconds, 1), " ms");
  if (summary->truncated) name.badge = "cut off";
  if (summary->failed) {
    name.badge = "failed";
    name.tooltip += qcat('\n', summary->error);
  }
  const bool hasBefore = stage > 0 && summaries_[stage - 1];
  Cell unknown{.tooltip = "Shapes are not inferred yet"};
  if (summary->unknown)
    unknown = {.text = compact(*summary->unknown),
               .tone = *summary->unknown > 0 ? Tone::Unknown : Tone::Muted,
               .tooltip = qcat(counted(*summary->unknown, "op"), " with a size that is unknown")};
  return {
      name,
      {.text = compact(summary->ops),
       .tone = name.tone,
       .tooltip = qcat(counted(summary->ops, "op"))},
      hasBefore ? deltaCell(summary->ops - summaries_[stage - 1]->ops, summary->changed) : Cell{},
      unknown};
}

bool PassList::isHidden(size_t stage) const {
  const std::optional<Summary>& summary = summaries_[stage];
  // A pass that is switched off stays, or it could not be switched on again.
  return changedOnly_->isChecked() && summary && !summary->changed && !summary->failed &&
         !summary->truncated && stage != current_ && !timeline_->headers()[stage].skipped;
}

void PassList::updateHidden() {
  for (size_t stage = 0; stage < summaries_.size(); ++stage)
    table_->setRowHidden(static_cast<int>(stage), {}, isHidden(stage));
  fetch();
}

std::optional<size_t> PassList::firstMissingInSight() const {
  for (QModelIndex index = table_->indexAt({0, 0});
       index.isValid() && table_->visualRect(index).top() < table_->viewport()->height();
       index = table_->indexBelow(index)) {
    const auto stage = static_cast<size_t>(index.row());
    if (stage > 0 && !summaries_[stage - 1]) return stage - 1;  // for the delta
    if (!summaries_[stage]) return stage;
  }
  return std::nullopt;
}

void PassList::fetch() {
  const auto stage = job_.isRunning() ? std::nullopt : firstMissingInSight();
  if (!stage) return;
  job_.start([timeline = timeline_, index = *stage](
                 const Progress& progress) { return summarize(*timeline, index, progress); },
             [this, index = *stage](const Summary& summary) {
               summaries_[index] = summary;
               if (isHidden(index)) table_->setRowHidden(static_cast<int>(index), {}, true);
               table_->viewport()->update();
               fetch();
             });
}

}  // namespace irscope
