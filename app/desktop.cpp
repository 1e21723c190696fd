#include "app/cli/desktop.h"

#include "app/common/application.h"
#include "app/screenshot.h"
#include "app/window/main_window.h"
#include "views/graph/export/export.h"
#include "views/graph/layout/graphviz.h"

namespace irscope::cli {
namespace {

void openWindow(const Request& request) {
  const Application application(Application::Display::Real);
  MainWindow window(defaultPreferencesPath());
  window.show();
  if (!request.files.empty())
    window.open({.paths = request.files, .options = request.options, .stage = request.stage});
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

}  // namespace

const Desktop kIrscopeDesktop{openWindow, saveScreenshot, exportStage};

}  // namespace irscope::cli
