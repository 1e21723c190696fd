#include "core/compiler/timeline/model_timeline.h"

#include <algorithm>

#include "core/compiler/ir/printer.h"
#include "core/compiler/passes/pins.h"
#include "core/compiler/passes/pipeline.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/stopwatch.h"
#include "core/compiler/timeline/lazy.h"
#include "core/compiler/timeline/lowered_stages.h"

namespace irscope {
namespace {

/// A stage that may not be computed yet. Timelines share it for as long as their passes agree.
using Slot = Lazy<Stage>;

Stage runStage(const Pass& pass, bool skipped, const Stage& before, const Progress& progress) {
  Stage stage{.module = before.module,
              .counts = before.counts,
              .failed = before.failed,
              .error = before.error};
  if (skipped || before.failed) return stage;
  const Stopwatch stopwatch;
  try {
    auto [module, history] = runPass(pass, before.module, progress);
    stage.changed = module != before.module;
    stage.module = std::move(module);
    stage.history = std::move(history);
    if (stage.changed) stage.counts = countOps(*stage.module);
  } catch (const Error& error) {
    stage.failed = true;
    stage.error = cat(pass.name, " failed: ", error.what());
  }
  stage.milliseconds = stopwatch.milliseconds();
  return stage;
}

class ModelTimeline final : public Timeline {
 public:
  ModelTimeline(ModulePtr imported, std::string path, PipelineOptions options,
                const ModelTimeline* earlier)
      : imported_(std::move(imported)),
        paths_{std::move(path)},
        options_(std::move(options)),
        passes_(makePipeline(options_)) {
    headers_.push_back({.name = "import", .summary = "The model as the file has it."});
    for (const Pass& pass : passes_)
      headers_.push_back({pass.name, pass.summary, true, options_.skipped.contains(pass.name)});
    while (earlier && slots_.size() < size() && agreesAt(slots_.size(), *earlier))
      slots_.push_back(earlier->slots_[slots_.size()]);
    const bool sharesGraph = earlier && slots_.size() == size() && slots_ == earlier->slots_;
    lowered_ = sharesGraph ? earlier->lowered_ : std::make_shared<Lazy<LoweredStages>>();
    while (slots_.size() < size()) slots_.push_back(std::make_shared<Slot>());
    slots_[0]->compute([&] { return importStage(); });
    std::ranges::copy(LoweredStages::headers(), std::back_inserter(headers_));
  }

  Format format() const override { return Format::Onnx; }
  const std::vector<std::string>& paths() const override { return paths_; }
  const PipelineOptions& options() const override { return options_; }
  const std::vector<StageHeader>& headers() const override { return headers_; }
  size_t defaultStage() const override { return graphPassCount(passes_); }

  TimelinePtr withOptions(PipelineOptions options) const override {
    return std::make_shared<ModelTimeline>(imported_, paths_[0], std::move(options), this);
  }

  StagePtr stage(size_t index, const Progress& progress) const override {
    if (isLowered(index)) return lowered(progress).stage(loweredIndex(index), progress);
    if (StagePtr known = slots_[index]->computed()) return known;
    StagePtr stage = slots_[0]->computed();
    for (size_t i = 1; i <= index; ++i) {
      stage = slots_[i]->compute([&] {
        progress.report(static_cast<double>(i - 1) / static_cast<double>(index), headers_[i].name);
        return runStage(passes_[i - 1], headers_[i].skipped, *stage, progress);
      });
    }
    return stage;
  }

  ModulePtr afterRewrites(size_t index, size_t count, const Progress& progress) const override {
    const StagePtr whole = stage(index, progress);
    if (count >= whole->history.rewrites.size()) return whole->module;
    return runPassPartly(passes_[index - 1], stage(index - 1, progress)->module, count, progress);
  }

  ListingPtr listing(size_t index, const Progress& progress) const override {
    if (isLowered(index)) return lowered(progress).listing(loweredIndex(index), progress);
    return std::make_shared<Listing>(print(*stage(index, progress)->module));
  }

  StageDiff diff(size_t from, size_t to, const Progress& progress) const override {
    if (isLowered(from) && isLowered(to))
      return lowered(progress).diff(loweredIndex(from), loweredIndex(to), progress);
    const Module& before = *stage(from, progress)->module;
    const Module& after = *stage(to, progress)->module;
    return before.info().format == after.info().format ? diffByIdentity(before, after)
                                                       : replacementOf(before, after);
  }

  NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const override {
    const size_t last = passes_.size();
    if (from < last) node = followInGraph(node, from, std::min(to, last), progress);
    if (isLowered(from) || isLowered(to))
      node = lowered(progress).follow(node, loweredIndex(from), loweredIndex(to), progress);
    return from >= last && to <= last ? followInGraph(node, last, to, progress) : node;
  }

 private:
  bool isLowered(size_t index) const { return index > passes_.size(); }
  size_t loweredIndex(size_t index) const { return isLowered(index) ? index - passes_.size() : 0; }

  const LoweredStages& lowered(const Progress& progress) const {
    return *lowered_->compute([&] { return LoweredStages(stage(passes_.size(), progress)); });
  }

  NodeId followInGraph(NodeId node, size_t from, size_t to, const Progress& progress) const {
    for (size_t i = from + 1; i <= to; ++i)
      node = successorOf(node, stage(i, progress)->history.rewrites);
    for (size_t i = from; i > to; --i)
      node = predecessorOf(node, stage(i, progress)->history.rewrites);
    return stage(to, progress)->module->find(node) ? node : NodeId::None;
  }

  Stage importStage() const {
    const ModulePtr pinned =
        blaming(paths_[0], [&] { return applyPins(imported_, options_.pins); });
    return {.module = pinned, .counts = countOps(*pinned), .changed = true};
  }

  bool agreesAt(size_t index, const ModelTimeline& other) const {
    if (index == 0) return options_.pins == other.options_.pins;
    return index < other.slots_.size() && headers_[index].name == other.headers_[index].name &&
           headers_[index].skipped == other.headers_[index].skipped &&
           (!passes_[index - 1].agrees || passes_[index - 1].agrees(options_, other.options_));
  }

  ModulePtr imported_;
  std::vector<std::string> paths_;
  PipelineOptions options_;
  std::vector<Pass> passes_;
  std::vector<StageHeader> headers_;
  /// Of the graph stages.
  std::vector<std::shared_ptr<Slot>> slots_;
  std::shared_ptr<Lazy<LoweredStages>> lowered_;
};

}  // namespace

TimelinePtr makeModelTimeline(ModulePtr imported, std::string path, PipelineOptions options) {
  return std::make_shared<ModelTimeline>(std::move(imported), std::move(path), std::move(options),
                                         nullptr);
}

}  // namespace irscope
