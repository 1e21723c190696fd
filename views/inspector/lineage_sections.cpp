#include <algorithm>

#include "core/compiler/timeline/lineage.h"
#include "views/common/strings.h"
#include "views/inspector/pages.h"

namespace irscope {
namespace {

/// The stage that stands for a level: for a language, its last, which is what runs.
std::optional<size_t> lastStageAt(const Timeline& timeline, Level level) {
  for (size_t stage = timeline.size(); stage-- > 0;)
    if (timeline.headers()[stage].level == level) return stage;
  return std::nullopt;
}

void writeNodes(Page& page, const Timeline& timeline, size_t stage,
                const std::vector<NodeId>& nodes, const Progress& progress) {
  const ModulePtr module = timeline.stage(stage, progress)->module;
  page.list(nodes.size(), [&](size_t index) {
    if (const Node* node = module->find(nodes[index]))
      page.paragraph(linkTo(*node, stage) + Html::toned(Tone::Muted, " " + node->op));
  });
}

void writeEvents(Page& page, const Timeline& timeline, std::vector<LineageEvent> events) {
  // That a neighbour was replaced is no part of this node's story.
  std::erase_if(events, [](const LineageEvent& event) { return event.effect == Effect::Rewired; });
  page.list(events.size(), [&](size_t index) {
    const LineageEvent& event = events[index];
    const std::string& pass = timeline.headers()[event.place.stage].name;
    const LinkTarget moment{event.node, event.place.stage, event.place.rewrite + 1};
    page.paragraph(Html::toned(Tone::Muted, cat(nameOf(event.effect), " by ")) +
                   Html::link(event.rule, moment) +
                   (event.rule == pass ? Html() : Html::toned(Tone::Muted, " in " + pass)));
  });
}

/// The node as one of a whole graph stage, which is what the record speaks of.
Place inGraphStage(const Place& place, const Progress& progress) {
  const Timeline& timeline = *place.timeline;
  if (place.rewrites) {
    // One that the pass both makes and removes is in neither.
    for (const size_t stage : {place.stage - 1, place.stage})
      if (timeline.stage(stage, progress)->module->find(place.node))
        return {.timeline = place.timeline, .stage = stage, .node = place.node};
    return {};
  }
  const size_t stage = std::min(place.stage, timeline.lastGraphStage());
  const Place whole{place.timeline, stage, timeline.stage(stage, progress)->module};
  return whole.at(follow(place, whole, progress));
}

}  // namespace

void writeLowerings(Page& page, const Snapshot& snapshot) {
  Html links;
  for (const auto& [level, name] : {std::pair(Level::Graph, "Graph"),
                                    {Level::Kernels, "Kernel"},
                                    {Level::Loops, "Loops"},
                                    {Level::Llvm, "LLVM\u00a0IR"},
                                    {Level::Assembly, "Assembly"}}) {
    const auto stage = lastStageAt(snapshot.timeline(), level);
    if (!stage || level == snapshot.header().level) continue;
    if (!links.empty()) links += Html::toned(Tone::Muted, " · ");
    links += Html::link(name, {.stage = stage, .keepsSelection = true});
  }
  if (!links.empty()) page.paragraph(links);
}

void writeLineage(Page& page, const Place& place, const Progress& progress) {
  const Timeline& timeline = *place.timeline;
  const Place here = inGraphStage(place, progress);
  if (here.node == NodeId::None) return;
  const size_t last = timeline.lastGraphStage();
  const Lineage lineage = lineageOf(timeline, here.stage, here.node, last, progress);
  const std::vector<NodeId> itself{place.node};

  page.section("Comes from");
  if (lineage.sources != itself || place.stage > last)
    writeNodes(page, timeline, 0, lineage.sources, progress);
  writeEvents(page, timeline, lineage.past);

  page.section("Becomes");
  writeEvents(page, timeline, lineage.future);
  if (lineage.heirs != std::vector{here.node})
    writeNodes(page, timeline, last, lineage.heirs, progress);

  page.section("Why not?");
  std::vector<Refusal> refusals = whyNot(timeline, here.node, last, progress);
  // Why it is not on the target has a section of its own.
  std::erase_if(refusals, [&](const Refusal& refusal) {
    return timeline.headers()[refusal.stage].name == "annotate-target";
  });
  page.list(refusals.size(), [&](size_t index) {
    const Refusal& refusal = refusals[index];
    page.paragraph(Html::link(refusal.rule, {.stage = refusal.stage, .keepsSelection = true}) +
                   cat(": ", refusal.reason));
  });
}

}  // namespace irscope
