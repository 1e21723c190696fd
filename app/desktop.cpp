#include "app/cli/desktop.h"

#include <map>
#include <ranges>

#include "app/common/application.h"
#include "app/screenshot.h"
#include "app/window/main_window.h"
#include "views/graph/export/export.h"
#include "views/graph/layout/graphviz.h"

namespace irscope::cli {
namespace {

void openWindow(const Request& request) {
  const OpenRequest asked{
      .paths = request.files, .options = request.options, .stage = request.stage};
  const bool isWorkspace = !asked.paths.empty() && asked.paths[0].ends_with(kWorkspaceSuffix);
  const Application application(Application::Display::Real);
  std::optional<Opening> opening;
  if (!asked.paths.empty() && !isWorkspace) opening = Opening::begin(asked);
  MainWindow window(defaultPreferencesPath());
  window.show();
  if (isWorkspace) window.open(asked);
  if (opening) window.document().open(*std::exchange(opening, std::nullopt));
  Application::exec();
}

/// Every op in a box of its own, with the partitions that the target would make.
std::string exportStage(const TimelinePtr& timeline, size_t stage, const std::string& path) {
  const Application application(Application::Display::Offscreen);
  DrawingOrder order{
      .snapshot = takeSnapshot(timeline, stage, {.enabled = false}, Progress::none()),
      .presentation = Presentation::flat()};
  const Place& place = order.snapshot->place;
  if (stage <= timeline->defaultStage()) {
    Report report = placementOf(timeline, placedStageFor(*timeline, stage), Progress::none());
    report.place = place;
    order.interest.report = std::make_shared<const Report>(std::move(report));
  }
  Graphviz graphviz;
  return exportGraph(order, graphviz, path, Progress::none());
}

std::vector<OutlineBox> outlineOf(const TimelinePtr& timeline, size_t stage) {
  const Diagram diagram =
      draft({.snapshot = takeSnapshot(timeline, stage, {.enabled = false}, Progress::none()),
             .presentation = Presentation::firstFor(*timeline)},
            Progress::none());
  std::vector<Edge> edges;
  edges.reserve(diagram.links.size());
  for (const Link& link : diagram.links) edges.push_back({link.from, link.to});
  const std::vector<int> ranks = rankNodes(diagram.boxes.size(), edges);
  std::multimap<int, OutlineBox> byRank;
  for (const GraphBox& box : diagram.boxes) {
    OutlineBox listed{.label = box.title.toStdString()};
    for (const NodeId node : diagram.membersOf(box))
      listed.ops += diagram.snapshot->module().node(node).isOp() ? 1 : 0;
    if (box.kind == BoxKind::Group) listed.repeats = diagram.groups[box.closedGroup].copies;
    if (!box.name.isEmpty() && (box.kind != BoxKind::Group || box.isPill))
      listed.notes.push_back(box.name.toStdString());
    for (const BoxLine& line : box.lines) listed.notes.push_back(line.text.toStdString());
    byRank.emplace(ranks[diagram.indexOfBox(box)], std::move(listed));
  }
  const auto boxes = std::views::values(byRank);
  return {boxes.begin(), boxes.end()};
}

}  // namespace

const Desktop kIrscopeDesktop{openWindow, saveScreenshot, exportStage, outlineOf};

}  // namespace irscope::cli
