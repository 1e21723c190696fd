#include <algorithm>

#include "core/compiler/analysis/adoption.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/sources/conversion/conversion.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/support/lazy.h"
#include "core/support/stopwatch.h"
#include "core/toolchains/model_timeline.h"
#include "core/toolchains/ort/compilation.h"
#include "core/toolchains/ort/twins.h"
#include "core/toolchains/vendor/provider.h"

namespace irscope::ort {
namespace {

class OrtTimeline final : public ModelTimeline {
 public:
  OrtTimeline(ModelPtr model, PipelineOptions options, const OrtTimeline* earlier,
              const Progress& progress)
      : ModelTimeline(std::move(model), std::move(options)) {
    if (!options_.pins.signature.empty())
      fail(
          "the toolchain ort takes only a file's first signature; export the other, and open that");
    const Setup setup(options_, weightBytesOf(*model_->module));
    if (earlier && earlier->compilation_->setup().key() == setup.key()) {
      compilation_ = earlier->compilation_;
      if (earlier->options_.pins == options_.pins) slots_ = earlier->slots_;
    } else {
      auto survey = model_->memory<Lazy<Survey>>(setup.key())->compute([&] {
        return surveyOf(*model_, setup, progress);
      });
      compilation_ = std::make_shared<const Compilation>(std::move(survey), setup);
    }
    listStages();
    while (slots_.size() < size()) slots_.push_back(std::make_shared<Lazy<Stage>>());
    slots_[0]->compute([&] {
      const ModulePtr module = withTypes(withBoundParameters(converted(pinned(model_->module))));
      return Stage{.module = module, .counts = countOps(*module), .changed = true};
    });
  }

  size_t defaultStage() const override { return compilation_->lastChange(); }
  size_t placedStage() const override { return 0; }
  std::string_view defaultEngine() const override { return "ort"; }
  Host host() const override { return compilation_->setup().host; }
  std::string toolchainVersion() const override { return compilation_->version(); }
  const OutsideCompiler* outsideCompiler() const override { return compilation_.get(); }

  StageFile fileOf(size_t index, const Progress& progress) const override {
    // A stage that is the one before has that one's names, whatever ONNX Runtime wrote for it.
    while (index > 0 && !stage(index, progress)->changed) --index;
    return compilation_->fileOf(index, progress);
  }

  std::vector<std::string> notices() const override {
    std::vector<std::string> sentences;
    for (const std::string& name : compilation_->setup().disabled) {
      const auto header = std::ranges::find_if(headers_, [&](const StageHeader& each) {
        return each.name == name || std::ranges::count(each.rules, name) > 0;
      });
      if (header == headers_.end())
        sentences.push_back(cat(compilation_->titleAndVersion(), " runs no transformer or rule '",
                                name, "' at this level, so none is switched off"));
      else if (!header->switchable)
        sentences.push_back(cat(name, " cannot be switched off"));
    }
    return sentences;
  }

  StagePtr stage(size_t index, const Progress& progress) const override {
    if (StagePtr known = slots_[index]->computed()) return known;
    StagePtr stage = slots_[0]->computed();
    for (size_t i = 1; i <= index; ++i) {
      stage = slots_[i]->compute([&] {
        progress.report(static_cast<double>(i - 1) / static_cast<double>(index), headers_[i].name);
        return stageAfter(*stage, i, progress);
      });
    }
    return stage;
  }

 private:
  void listStages() {
    constexpr Capabilities kOfStage{Can::Run, Can::Export, Can::StableIds, Can::ShowShapes};
    headers_.push_back({.name = "import",
                        .summary = "The model as the file has it.",
                        .phase = Phase::Read,
                        .can = kOfStage});
    for (const Transformer& each : compilation_->survey().transformers) {
      const bool isSwitchable = !alwaysRuns(each.name);
      headers_.push_back(
          {.name = each.name,
           .summary = summaryOf(each.name),
           .switchable = isSwitchable,
           .skipped = isSwitchable && compilation_->setup().disabled.contains(each.name),
           .can = kOfStage,
           .isIdle = !each.modifies && headers_.size() > 1,
           .rules = rulesOf(each.name)});
    }
    headers_[1].summary +=
        " This stage also shows all else that cannot be switched off, such as the inlining of "
        "functions.";
  }

  Stage stageAfter(const Stage& before, size_t index, const Progress& progress) const {
    Stage stage = unchangedAfter(before);
    const StageHeader& header = headers_[index];
    if (header.isIdle || before.halted) return stage;
    const Stopwatch stopwatch;
    try {
      const StageFile file = compilation_->fileOf(index, progress);
      const ModulePtr written = withBoundParameters(importOnnx(file.path));
      auto [module, history] =
          adoptStage(before.module, *written, findTwins(*before.module, *written), header.name);
      stage.changed = module != before.module;
      stage.module = std::move(module);
      stage.history = std::move(history);
      stage.counts = countOps(*stage.module);
    } catch (const Error& error) {
      stage.failed = stage.halted = true;
      stage.error = cat(compilation_->titleAndVersion(),
                        index == 1 ? " fails on the model as it is: "
                                   : cat(" fails once ", header.name, " is on: "),
                        error.what());
    }
    stage.milliseconds = stopwatch.milliseconds();
    return stage;
  }

  std::shared_ptr<const Compilation> compilation_;
  std::vector<std::shared_ptr<Lazy<Stage>>> slots_;
};

Toolchain ortToolchain() {
  return {
      .name = "ort",
      .title = "ONNX Runtime",
      .licence = "MIT",
      .options = {{"level", "Level", "How far it optimises", {"all", "extended", "basic", "off"}},
                  {"timeout", "Timeout", "The seconds after which a session or a run is stopped"},
                  {"provider",
                   "Provider",
                   "Asks this provider which ops it takes, such as CoreML",
                   {},
                   "CPU"},
                  {"provider.", "", "An option of that provider"},
                  {"session.", "", "An entry of the session's configuration"},
                  {"optimization.", "", "Likewise"},
                  {"mlas.", "", "Likewise"}},
      .places = vendor::choosesProvider,
      .version =
          [](const ToolchainChoice& choice, const Progress& progress) {
            return Setup({.toolchain = choice}, 0).startWorker(progress)->version();
          },
      .compile = [](const ModelPtr& model, PipelineOptions options, const Timeline* earlier,
                    const Progress& progress) -> TimelinePtr {
        if (vendor::choosesProvider(options.toolchain))
          return vendor::askProvider(model, std::move(options), earlier, progress);
        return std::make_shared<OrtTimeline>(model, std::move(options),
                                             dynamic_cast<const OrtTimeline*>(earlier), progress);
      }};
}

const ToolchainRegistration kOrt{ortToolchain};

}  // namespace
}  // namespace irscope::ort
