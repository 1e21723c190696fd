#include "views/timeline/pass_list.h"

#include <QCheckBox>

#include <array>

#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {
namespace {

constexpr int kUnknownColumn = 3;

Table* makeTable() {
  constexpr auto kNumber = Column::Kind::Number;
  return new Table("Passes", {{"", 0, Column::Kind::Checkable},
                              {"Ops", 40, kNumber, "Ops after the pass"},
                              {"Δ", 44, kNumber, "Ops that the pass added or removed"},
                              {"?", 38, kNumber, "Ops with a size that is unknown"}});
}

QString compact(int64_t count) {
  return count < 10'000 ? qcat(count) : qcat((count + 500) / 1000, 'k');
}

Cell deltaCell(int64_t delta, bool changed) {
  if (delta == 0 && changed)
    return {.text = "~",
            .tone = Tone::Warning,
            .number = 0,
            .tooltip = "Changed, with as many ops as before"};
  if (delta == 0) return {.number = 0};
  return {.text = (delta > 0 ? "+" : "−") + compact(std::abs(delta)),
          .tone = delta > 0 ? Tone::Accent : Tone::Good,
          .number = static_cast<double>(delta)};
}

Cell unknownCell(const std::optional<int64_t>& unknown) {
  if (!unknown) return {};
  return {.text = compact(*unknown),
          .tone = *unknown > 0 ? Tone::Unknown : Tone::Muted,
          .number = static_cast<double>(*unknown),
          .tooltip = qcat(counted(*unknown, "op"), " with a size that is unknown")};
}

QString phaseTitleOf(const StageHeader& header) {
  if (header.level >= Level::Llvm) return "LLVM";
  if (header.level != Level::Graph) return "Lower";
  constexpr std::array kTitles{"Read",  "Optimise", "Convert", "Partition and fuse",
                               "Lower", "Lower"};
  return kTitles.at(static_cast<size_t>(header.phase));
}

}  // namespace

QString shortStageName(const std::string& name) {
  const size_t scope = std::string_view(name).substr(0, name.find('<')).rfind("::");
  return abridged(qstr(scope == std::string::npos ? name : name.substr(scope + 2)), 200);
}

PassList::PassList(StageSummaries& summaries)
    : summaries_(summaries), table_(makeTable()), changedOnly_(new QCheckBox("Hide idle", this)) {
  stackIn(this)->addWidget(table_);
  table_->allowTallRows();
  changedOnly_->setChecked(true);
  changedOnly_->setToolTip("Hide the passes that changed nothing");
  changedOnly_->setFocusPolicy(Qt::TabFocus);
  setTone(*changedOnly_, Tone::Muted);
  setFocusProxy(table_);
  setMinimumWidth(200);
  summaries_.serve(*table_);

  connect(table_, &Table::rowChosen, this, &PassList::stageChosen);
  connect(table_, &Table::rowToggled, this, &PassList::passToggled);
  connect(table_, &Table::rowOpened, this, &PassList::passOpened);
  connect(&summaries_, &StageSummaries::timelineChanged, this, &PassList::listStages);
  connect(&summaries_, &StageSummaries::summarized, this, [this](size_t stage) {
    updateHidden(stage);
    if (summaries_.of(stage)->unknown > 0 && summaries_.timeline()->can(Can::ShowShapes))
      table_->setColumnHidden(kUnknownColumn, false);
  });
  connect(changedOnly_, &QCheckBox::toggled, this, [this] {
    for (int stage = 0; stage < table_->model()->rowCount(); ++stage) updateHidden(stage);
    summaries_.fetch();
  });
}

void PassList::listStages() {
  const Timeline& timeline = *summaries_.timeline();
  table_->replaceRows(timeline.size(), [this](size_t stage) { return cellsOf(stage); });
  table_->setColumnHidden(kUnknownColumn, true);
  for (size_t stage = 0; stage < timeline.size(); ++stage) updateHidden(stage);
}

void PassList::setCurrentStage(size_t stage) {
  updateHidden(std::exchange(current_, stage));
  updateHidden(stage);
  table_->setChosenRow(stage);
}

std::optional<size_t> PassList::neighbour(int direction) const {
  const size_t count = summaries_.timeline()->size();
  // Below zero it wraps round, and so ends the loop too.
  for (size_t stage = current_ + direction; stage < count; stage += direction)
    if (!isHidden(stage)) return stage;
  return std::nullopt;
}

QString PassList::headingOf(size_t stage) const {
  const auto& headers = summaries_.timeline()->headers();
  if (phaseTitleOf(headers.front()) == phaseTitleOf(headers.back())) return {};
  size_t above = stage;
  while (above > 0 && isHidden(above - 1)) --above;
  const QString title = phaseTitleOf(headers[stage]);
  return above == 0 || phaseTitleOf(headers[above - 1]) != title ? title : QString();
}

Cell PassList::nameCell(size_t stage) const {
  const Timeline& timeline = *summaries_.timeline();
  const StageHeader& header = timeline.headers()[stage];
  Cell name{.text = shortStageName(header.name),
            .tooltip = qcat(stage, ": ", header.name, '\n', header.summary)};
  name.heading = headingOf(stage);
  if (header.switchable) name.checked = !header.skipped;
  if (!timeline.can(Can::Run)) name.margin = qcat(stage);
  const StageSummary* summary = summaries_.of(stage);
  if (header.isIdle) name.tone = Tone::Muted;
  if (!summary) return name;

  if (!summary->changed) name.tone = Tone::Muted;
  if (summary->rewrites > 0 && header.can.has(Can::Step))
    name.tooltip += qcat('\n', counted(static_cast<int64_t>(summary->rewrites), "rewrite"),
                         ": double-click to step through them");
  if (summary->truncated) name.badge = "cut off";
  if (!summary->failed) return name;
  name.tooltip += qcat('\n', summary->error);
  // A model's later stages carry the failure on, but it is not theirs.
  const StageSummary* before = summaries_.of(stage - 1);
  if (before && before->halted) return name;
  name.tone = Tone::Normal;
  name.badge = summary->needsPins ? "needs sizes" : "failed";
  name.badgeTone = summary->needsPins ? Tone::Symbolic : Tone::Bad;
  return name;
}

std::vector<Cell> PassList::cellsOf(size_t stage) const {
  const Timeline& timeline = *summaries_.timeline();
  if (stage >= timeline.size()) return {};
  const Cell name = nameCell(stage);
  const StageSummary* summary = summaries_.of(stage);
  if (!summary && summaries_.isComing(stage)) return {name, {.text = "…", .tone = Tone::Muted}};
  if (!summary) return {name, {.tooltip = "Computed when you go there"}};
  if (summary->halted) return {name};

  const StageSummary* before = summaries_.of(stage - 1);
  const bool isComparable =
      before && timeline.headers()[stage - 1].level == timeline.headers()[stage].level;
  return {name,
          {.text = compact(summary->ops),
           .tone = name.tone,
           .number = static_cast<double>(summary->ops),
           .tooltip = qcat(counted(summary->ops, "op"))},
          isComparable ? deltaCell(summary->ops - before->ops, summary->changed) : Cell{},
          unknownCell(summary->unknown)};
}

bool PassList::isHidden(size_t stage) const {
  const StageSummary* summary = summaries_.of(stage);
  const StageHeader& header = summaries_.timeline()->headers()[stage];
  const bool isUnchanged =
      header.isIdle || (summary && !summary->changed && !summary->failed && !summary->truncated);
  // A pass that is switched off stays, or it could not be switched on again.
  return changedOnly_->isChecked() && isUnchanged && stage != current_ && !header.skipped;
}

void PassList::updateHidden(size_t stage) {
  if (stage < summaries_.timeline()->size()) table_->setRowShown(stage, !isHidden(stage));
}

}  // namespace irscope
