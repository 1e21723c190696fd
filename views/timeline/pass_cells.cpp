#include "views/timeline/pass_cells.h"

#include <algorithm>

#include "views/common/strings.h"
#include "views/timeline/stage_search.h"
#include "views/timeline/stage_summaries.h"

namespace irscope {
namespace {

using Stages = std::span<const StageHeader>;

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

Cell unknownCell(const StageSummary& summary) {
  if (!summary.isTyped) return {};
  const int64_t unknown = summary.counts.unknown;
  return {.text = compact(unknown),
          .tone = unknown > 0 ? Tone::Unknown : Tone::Muted,
          .number = static_cast<double>(unknown),
          .tooltip = qcat(counted(unknown, "op"), " with a size that is unknown")};
}

Cell timeCell(Stages stages) {
  double total = 0;
  bool isTimed = false;
  bool isShared = false;
  for (const StageHeader& stage : stages) {
    if (!stage.dump || stage.dump->timedStages == 0) continue;
    total += stage.dump->milliseconds / static_cast<double>(stage.dump->timedStages);
    isTimed = true;
    isShared |= stage.dump->timedStages > 1;
  }
  if (!isTimed) return {};
  return {.text = qcat(isShared ? "~" : "", fixed(total, total < 10 ? 1 : 0)),
          .tone = Tone::Muted,
          .number = total,
          .tooltip = isShared ? "The report times a pass's runs together; this is an equal share"
                              : "Milliseconds, by --mlir-timing"};
}

Cell hitsCell(const PassTree::Row& row, const StageSearch& search) {
  std::optional<int64_t> most;
  for (size_t stage = row.first; stage < row.end; ++stage)
    most = std::max(most, search.countAt(stage));
  if (!most) return {};
  const auto count = static_cast<double>(*most);
  return {.text = compact(*most),
          .tone = *most == 0 ? Tone::Muted : Tone::Normal,
          .number = count,
          .tooltip = row.isBranch() ? "The most in any of these stages" : "",
          .bar = count / static_cast<double>(std::max<int64_t>(search.highestCount(), 1))};
}

void markRemarks(Cell& name, Stages stages) {
  std::optional<Remark::Level> gravest;
  for (const StageHeader& stage : stages)
    if (stage.dump && stage.dump->gravest)
      gravest = std::min(gravest.value_or(Remark::Level::Note), *stage.dump->gravest);
  if (!gravest) return;
  name.badge = gravest == Remark::Level::Note ? "i" : "!";
  name.badgeTone = gravest == Remark::Level::Error     ? Tone::Bad
                   : gravest == Remark::Level::Warning ? Tone::Warning
                                                       : Tone::Accent;
}

Cell branchCell(const PassTree::Row& row, Stages stages) {
  Cell name{.text = abridged(qstr(row.title), 60),
            .tooltip = qcat(row.title, "\nStages ", row.first, " to ", row.end - 1, ": ",
                            listed(stages, 6, [](const StageHeader& stage) { return stage.name; })),
            .depth = row.depth,
            .isOpen = row.isOpen};
  if (row.isOpen) return name;
  name.detail = qcat(counted(std::ssize(stages), "stage"));
  markRemarks(name, stages);
  return name;
}

Cell nameCell(const PassTree::Row& row, const StageSummaries& summaries) {
  const size_t stage = row.first;
  const Timeline& timeline = *summaries.timeline();
  const StageHeader& header = timeline.headers()[stage];
  Cell name{.text = shortPassName(header),
            .tooltip = qcat(stage, ": ", header.name, '\n', header.summary),
            .depth = row.depth};
  if (header.switchable) name.checked = !header.skipped;
  if (header.dump) {
    name.margin = qcat(stage);
    name.number = static_cast<double>(stage);
    if (!row.isNamedAbove) name.detail = qstr(header.dump->function);
    markRemarks(name, {&header, 1});
  }
  const StageSummary* summary = summaries.of(stage);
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
  const StageSummary* before = summaries.of(stage - 1);
  if (before && before->halted) return name;
  name.tone = Tone::Normal;
  name.badge = summary->needsPins ? "needs sizes" : "failed";
  name.badgeTone = summary->needsPins ? Tone::Symbolic : Tone::Bad;
  return name;
}

}  // namespace

QString shortStageName(const std::string& name) {
  const size_t scope = std::string_view(name).substr(0, name.find('<')).rfind("::");
  return abridged(qstr(scope == std::string::npos ? name : name.substr(scope + 2)), 200);
}

QString shortPassName(const StageHeader& header) { return shortStageName(header.passOrName()); }

std::vector<Column> passColumns() {
  constexpr auto kNumber = Column::Kind::Number;
  return {{"", 0, Column::Kind::Checkable},
          {"Ops", 40, kNumber, "Ops after the pass"},
          {"Δ", 44, kNumber, "Ops that the pass added or removed"},
          {"?", 38, kNumber, "Ops with a size that is unknown"},
          {"ms", 44, kNumber, "Milliseconds, by --mlir-timing"},
          {"Count", 70, kNumber, "How often the stage holds what you search for"}};
}

std::vector<size_t> stagesShownBy(const PassTree::Row& row, const Timeline& timeline) {
  if (row.isOpen) return {};
  const auto before = timeline.stageBefore(row.first);
  return before ? std::vector{*before, row.end - 1} : std::vector{row.end - 1};
}

std::vector<Cell> cellsOf(const PassTree::Row& row, const StageSummaries& summaries,
                          const StageSearch& search) {
  const Timeline& timeline = *summaries.timeline();
  if (row.end > timeline.size()) return {};
  const Stages stages = Stages(timeline.headers()).subspan(row.first, row.end - row.first);
  std::vector<Cell> cells(HitsColumn + 1);
  cells[NameColumn] = row.isBranch() ? branchCell(row, stages) : nameCell(row, summaries);
  if (row.isOpen) return cells;
  cells[TimeColumn] = timeCell(stages);
  cells[HitsColumn] = hitsCell(row, search);

  const size_t last = row.end - 1;
  const StageSummary* summary = summaries.of(last);
  if (!summary)
    cells[OpsColumn] = summaries.isComing(last) ? Cell{.text = "…", .tone = Tone::Muted}
                                                : Cell{.tooltip = "Computed when you go there"};
  if (!summary || summary->halted) return cells;
  const int64_t ops = summary->counts.ops;
  cells[OpsColumn] = {.text = compact(ops),
                      .tone = cells[NameColumn].tone,
                      .number = static_cast<double>(ops),
                      .tooltip = qcat(counted(ops, "op"))};
  cells[UnknownColumn] = unknownCell(*summary);
  const auto previous = timeline.stageBefore(row.first);
  const StageSummary* before = previous ? summaries.of(*previous) : nullptr;
  if (!before || timeline.headers()[*previous].level != stages.back().level) return cells;
  const int64_t delta = ops - before->counts.ops;
  cells[ChangeColumn] = deltaCell(delta, summary->changed && !row.isBranch());
  // A log sorts by how much a pass changed, whichever way.
  if (stages.back().dump)
    cells[ChangeColumn].number = static_cast<double>(std::abs(delta) + (summary->changed ? 1 : 0));
  return cells;
}

}  // namespace irscope
