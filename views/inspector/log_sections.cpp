#include "views/inspector/log_sections.h"

#include <algorithm>

#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"
#include "views/inspector/pages.h"

namespace irscope {
namespace {

Html linkToStep(const Timeline& timeline, const HistoryStep& step) {
  const StageHeader& header = timeline.headers()[step.stage];
  const std::string& pass = header.passOrName();
  const size_t scope = pass.rfind("::");
  return Html::link(scope == std::string::npos ? pass : pass.substr(scope + 2),
                    {.stage = step.stage, .keepsSelection = true});
}

void writeAnswers(Page& page, const Place& place, const OpHistory& history) {
  const Timeline& timeline = *place.timeline;
  const auto write = [&](const Html& words, const HistoryStep& step) {
    page.paragraph(words + linkToStep(timeline, step));
  };
  if (const HistoryStep* maker = history.makerOf(place.stage))
    write(maker->effect == HistoryStep::Effect::Seen ? "First seen at " : "Introduced by ", *maker);
  if (const auto [kernels, step] = history.kernels(); step)
    page.paragraph(Html(kernels.size() == 1 ? "In the kernel " : "In the kernels ") +
                   Html::link(listed(kernels, 3), {.stage = step->stage, .keepsSelection = true}) +
                   Html::toned(Tone::Muted, history.isInferred(*step) ? " (inferred)" : ""));
  const std::vector<const HistoryStep*> turns = history.turnsOfDynamic();
  page.list(turns.size(), [&](size_t turn) {
    write(turn % 2 == 0 ? Html::toned(Tone::Unknown, "Its types show a dynamic size from ")
                        : Html("They show none from "),
          *turns[turn]);
  });
}

void writeSteps(Page& page, const Place& place, std::span<const HistoryStep> steps) {
  const auto isMinor = [](const HistoryStep& step) {
    return step.effect == HistoryStep::Effect::Changed;
  };
  // Passes that only change it share a row.
  std::vector<std::span<const HistoryStep>> rows;
  for (const HistoryStep& step : steps) {
    if (!rows.empty() && isMinor(step) && isMinor(rows.back().front()))
      rows.back() = {rows.back().data(), rows.back().size() + 1};
    else
      rows.emplace_back(&step, 1);
  }
  page.list(rows.size(), [&](size_t index) {
    const HistoryStep& step = rows[index].front();
    const int64_t others = std::ssize(rows[index]) - 1;
    const std::string what =
        others == 0 ? describe(step) : cat("changed here and in ", counted(others, "later stage"));
    page.row(cat(step.stage), linkToStep(*place.timeline, step) + Html::lineBreak() +
                                  Html::toned(Tone::Muted, what));
  });
}

}  // namespace

void writeRemarks(Page& page, const Snapshot& snapshot, NodeId node) {
  std::vector<const Remark*> remarks;
  for (const Remark& remark : snapshot.remarks)
    if (node == NodeId::None ? remark.nodes.empty() : std::ranges::count(remark.nodes, node) > 0)
      remarks.push_back(&remark);
  page.section("The compiler says");
  page.list(remarks.size(), [&](size_t index) {
    const Remark& remark = *remarks[index];
    page.paragraph(Html::toned(remark.level == Remark::Level::Error     ? Tone::Bad
                               : remark.level == Remark::Level::Warning ? Tone::Warning
                                                                        : Tone::Normal,
                               remark.message));
    page.list(remark.notes.size(),
              [&](size_t note) { page.paragraph(Html::toned(Tone::Muted, remark.notes[note])); });
  });
}

void writeLoopNest(Page& page, const Module& module, const Node& node) {
  const Node* function = node.callee.empty() ? &node : module.function(node.callee);
  if (!function || function->op != dumps::kPrimFunc) return;
  std::vector<Html> lines;
  std::vector<std::string> open;
  const auto add = [&](size_t depth, const Html& text) {
    std::string indent;
    while (depth-- > 0) indent += "\u00a0";
    lines.push_back(Html::code(Html(indent) + text));
  };
  for (const Node* statement : module.descendants(*function)) {
    const std::vector<std::string> loops = statement->attributes.texts(dumps::kLoops);
    if (loops.empty()) continue;
    for (auto loop = std::ranges::mismatch(loops, open).in1; loop != loops.end(); ++loop)
      add(loop - loops.begin(), *loop);
    add(loops.size(), linkTo(*statement));
    open = loops;
  }
  page.section("Loop nest");
  page.list(lines.size(), [&](size_t index) { page.paragraph(lines[index]); });
}

Page historyPage(const Place& place, const OpHistory& history, bool isComplete) {
  Page page;
  page.section("History");
  writeAnswers(page, place, history);
  if (isComplete && !history.kernels().second)
    page.paragraph(Html::toned(Tone::Muted, history.withoutKernel()));
  if (!isComplete) page.paragraph(Html::toned(Tone::Muted, "Not followed to the end yet."));
  if (history.steps.size() < 2) return page;
  page.paragraph(Html::toned(Tone::Muted,
                             cat(history.steps.size(), " stages touch it. F8 and Shift+F8 step.")));
  writeSteps(page, place, history.steps);
  return page;
}

}  // namespace irscope
