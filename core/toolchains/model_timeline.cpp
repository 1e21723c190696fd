#include "core/toolchains/model_timeline.h"

#include "core/compiler/ir/printer.h"
#include "core/compiler/passes/pins.h"
#include "core/support/error.h"

namespace irscope {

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

}  // namespace irscope
