
#include <algorithm>

#include "core/compiler/sources/conversion/conversion.h"
#include "core/support/error.h"
#include "core/support/lazy.h"
#include "core/support/stopwatch.h"
#include "core/toolchains/builtin/lowered_stages.h"
#include "core/toolchains/builtin/pipeline.h"
#include "core/toolchains/model_timeline.h"

namespace irscope {
namespace {

/// A stage that may not be computed yet. Timelines share it for as long as their passes agree.
using Slot = Lazy<Stage>;

Stage runStage(const Pass& pass, bool skipped, const Stage& before, const Progress& progress) {
  Stage stage = unchangedAfter(before);
  if (skipped || before.failed) return stage;
  const Stopwatch stopwatch;
  try {
    auto [module, history] = runPass(pass, before.module, progress);
    stage.changed = module != before.module;
    stage.module = std::move(module);
    stage.history = std::move(history);
    if (stage.changed) stage.counts = countOps(*stage.module);
  } catch (const Error& error) {
    stage.failed = stage.halted = true;
    stage.error = cat(pass.name, " failed: ", error.what());
  }
  stage.milliseconds = stopwatch.milliseconds();
  return stage;
}

class BuiltinTimeline final : public ModelTimeline {
 public:
  BuiltinTimeline(ModelPtr model, PipelineOptions options, const BuiltinTimeline* earlier)
      : ModelTimeline(std::move(model), std::move(options)), passes_(makePipeline(options_)) {
    if (convertedStage() > 0) passes_.insert(passes_.begin(), conversionPass(*model_->module));
    constexpr Capabilities kOfGraph{Can::Run,       Can::Step,    Can::Edit,
                                    Can::Fix,       Can::Export,  Can::Profile,
                                    Can::StableIds, Can::Offload, Can::ShowShapes};
    headers_.push_back({.name = "import",
                        .summary = "The model as the file has it.",
                        .phase = Phase::Read,
                        .can = kOfGraph});
    for (const Pass& pass : passes_)
      headers_.push_back({.name = pass.name,
                          .summary = pass.summary,
                          .switchable = size() > convertedStage(),
                          .skipped = options_.skipped.contains(pass.name),
                          .phase = pass.phase,
                          .can = kOfGraph});

    while (earlier && slots_.size() < size() && agreesAt(slots_.size(), *earlier))
      slots_.push_back(earlier->slots_[slots_.size()]);
    const bool sharesGraph = earlier && slots_.size() == size() && slots_ == earlier->slots_;
    lowered_ = sharesGraph ? earlier->lowered_ : std::make_shared<Lazy<LoweredStages>>();
    while (slots_.size() < size()) slots_.push_back(std::make_shared<Slot>());
    slots_[0]->compute([&] { return importStage(); });
    std::ranges::copy(LoweredStages::headers(), std::back_inserter(headers_));
  }

  size_t defaultStage() const override { return graphPassCount(passes_); }

  size_t convertedStage() const override { return model_->module->info().awaitsConversion ? 1 : 0; }

  size_t placedStage() const override {
    const auto typed = std::ranges::find(headers_, "infer-shapes", &StageHeader::name);
    const size_t asWritten = typed == headers_.end() ? 0 : typed - headers_.begin();
    if (observesPlacement()) return isReportOfFileOps() ? 0 : asWritten;
    const bool isRewritten = options_.passes || !options_.customPasses.empty() ||
                             !options_.fixes.empty() || options_.channelsLast ||
                             options_.precision != DType::F32;
    const bool readsFile =
        !options_.target || options_.target->namesOpsOf(model_->module->info().dialect);
    if (convertedStage() > 0 && readsFile && !isRewritten) return 0;
    const bool wantsOurs = options_.target && !options_.target->takesModelAsWritten();
    return isRewritten || wantsOurs ? defaultStage() : asWritten;
  }

  StageFile fileOf(size_t index, const Progress& /*progress*/) const override {
    const bool isAsRead = index == 0 && options_.pins.empty() && format() == "onnx";
    return {isAsRead ? paths()[0] : ""};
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
    return ModelTimeline::listing(index, progress);
  }

  StageDiff diff(size_t from, size_t to, const Progress& progress) const override {
    if (isLowered(from) && isLowered(to))
      return lowered(progress).diff(loweredIndex(from), loweredIndex(to), progress);
    const Module& before = *stage(from, progress)->module;
    const Module& after = *stage(to, progress)->module;
    return before.isDump() == after.isDump() ? diffByIdentity(before, after)
                                             : replacementOf(before, after);
  }

  NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const override {
    const size_t last = passes_.size();
    if (from < last) node = ModelTimeline::follow(node, from, std::min(to, last), progress);
    if (isLowered(from) || isLowered(to))
      node = lowered(progress).follow(node, loweredIndex(from), loweredIndex(to), progress);
    return from >= last && to <= last ? ModelTimeline::follow(node, last, to, progress) : node;
  }

 private:
  bool isLowered(size_t index) const { return index > passes_.size(); }
  size_t loweredIndex(size_t index) const { return isLowered(index) ? index - passes_.size() : 0; }

  const LoweredStages& lowered(const Progress& progress) const {
    return *lowered_->compute([&] { return LoweredStages(stage(passes_.size(), progress)); });
  }

  Stage importStage() const {
    ModulePtr module = pinned(model_->module);
    if (convertedStage() > 0)
      module = blaming(paths()[0], [&] { return withConvertedTypes(module); });
    return {.module = module, .counts = countOps(*module), .changed = true};
  }

  bool agreesAt(size_t index, const BuiltinTimeline& other) const {
    if (index == 0) return options_.pins == other.options_.pins;
    return index < other.slots_.size() && headers_[index].name == other.headers_[index].name &&
           headers_[index].skipped == other.headers_[index].skipped &&
           (!passes_[index - 1].agrees || passes_[index - 1].agrees(options_, other.options_));
  }

  std::vector<Pass> passes_;
  /// Of the graph stages.
  std::vector<std::shared_ptr<Slot>> slots_;
  std::shared_ptr<Lazy<LoweredStages>> lowered_;
};

Toolchain builtinToolchain() {
  return {.name = std::string(kBuiltinToolchain),
          .title = "irscope",
          .licence = "MIT",
          .isOurs = true,
          .version = [](const ToolchainChoice&, const Progress&) -> std::string {
            return IRSCOPE_VERSION;
          },
          .compile = [](const ModelPtr& model, PipelineOptions options, const Timeline* earlier,
                        const Progress&) -> TimelinePtr {
            return std::make_shared<BuiltinTimeline>(model, std::move(options),
                                                     dynamic_cast<const BuiltinTimeline*>(earlier));
          }};
}

const ToolchainRegistration kBuiltin{builtinToolchain};

}  // namespace
}  // namespace irscope
