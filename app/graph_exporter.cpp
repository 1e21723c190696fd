#include "app/application.h"
#include "app/cli/graph_export.h"
#include "core/compiler/analysis/inference.h"
#include "views/graph/export/export.h"
#include "views/graph/layout/graphviz.h"

namespace irscope::cli {
namespace {

/// Every op in a box of its own, with the partitions that the target would make.
std::string exportStage(const TimelinePtr& timeline, size_t stage, const std::string& path) {
  const Application application(Application::Display::Offscreen);
  DrawingOrder order{
      .snapshot = takeSnapshot(timeline, stage, {.enabled = false}, Progress::none()),
      .presentation = Presentation::flat()};
  const Place& place = order.snapshot->place;
  if (const TargetPtr& target = timeline->options().target;
      target && stage <= timeline->defaultStage())
    order.interest.report = std::make_shared<const Report>(
        Report{place, {}, predictPartitions(*withTypes(place.module), *target)});
  Graphviz graphviz;
  return exportGraph(order, graphviz, path, Progress::none());
}

const struct ExporterRegistration {
  ExporterRegistration() noexcept { graphExporter() = exportStage; }
} registration;

}  // namespace
}  // namespace irscope::cli
