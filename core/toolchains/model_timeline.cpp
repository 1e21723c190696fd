#include "core/toolchains/model_timeline.h"

#include <algorithm>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/printer.h"
#include "core/compiler/partition/observation.h"
#include "core/compiler/passes/pins.h"
#include "core/compiler/sources/reports/reports.h"
#include "core/support/error.h"
#include "core/support/lazy.h"

namespace irscope {

ModelTimeline::ModelTimeline(ModelPtr model, PipelineOptions options)
    : model_(std::move(model)), options_(std::move(options)) {
  if (options_.reports.empty()) return;
  if (!options_.fixes.empty())
    fail(options_.reports[0],
         ": a report is of the model as it was written, so it cannot be shown with a fix");
  report_ =
      model_->memory<Lazy<ToolReport>>("reports\n" + join(options_.reports, "\n"))->compute([&] {
        return reports::readReports(options_.reports);
      });
}

std::optional<Partitioning> ModelTimeline::placement(size_t index, const Progress& progress) const {
  if (!observesPlacement() || index != placedStage()) return prediction(index, progress);
  return observePartitions(*withTypes(stage(index, progress)->module), *toolReport(progress));
}

TimelinePtr ModelTimeline::withOptions(PipelineOptions options, const Progress& progress) const {
  return compileModel(model_, std::move(options), this, progress);
}

ListingPtr ModelTimeline::listing(size_t index, const Progress& progress) const {
  return std::make_shared<Listing>(print(*stage(index, progress)->module));
}

StageDiff ModelTimeline::diff(size_t from, size_t to, const Progress& progress) const {
  const StagePtr before = stage(from, progress);
  return diffByIdentity(*before->module, *stage(to, progress)->module);
}

NodeId ModelTimeline::follow(NodeId node, size_t from, size_t to, const Progress& progress) const {
  for (size_t i = from + 1; i <= to; ++i)
    node = successorOf(node, stage(i, progress)->history.rewrites);
  for (size_t i = from; i > to; --i)
    node = predecessorOf(node, stage(i, progress)->history.rewrites);
  return stage(to, progress)->module->find(node) ? node : NodeId::None;
}

ModulePtr ModelTimeline::pinned(const ModulePtr& module) const {
  return blaming(paths()[0], [&] { return applyPins(module, options_.pins); });
}

Stage unchangedAfter(const Stage& before) {
  return {.module = before.module,
          .counts = before.counts,
          .failed = before.failed,
          .halted = before.halted,
          .error = before.error};
}

ModulePtr withBoundParameters(const ModulePtr& module) { return afterPass("bind-params", module); }

StageDiff replacementOf(const Module& before, const Module& after) {
  const auto opsOf = [](const Module& module) {
    std::vector<NodeId> ops;
    for (const Node* node : module.allNodes()) {
      if (node->isOp()) ops.push_back(node->id);
    }
    return ops;
  };
  return {.added = opsOf(after), .removed = opsOf(before)};
}

}  // namespace irscope
