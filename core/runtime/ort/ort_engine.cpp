#include <algorithm>
#include <filesystem>

#include "core/compiler/ir/schedule.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/passes/opset/in_opset.h"
#include "core/compiler/sources/onnx/export.h"
#include "core/platform/files.h"
#include "core/platform/scratch_folder.h"
#include "core/runtime/ort/worker.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

/// The whole model is its one kernel.
class OrtEngine : public Engine {
 public:
  OrtEngine(ModulePtr module, EngineOptions options)
      : module_(std::move(module)),
        schedule_(scheduleOf(*module_, FusedGroups::Expand)),
        options_(std::move(options)) {}

  void start(const NamedTensors& inputs, Observer observer) override {
    // The watched tensors are outputs of the session.
    if (observer.watched != observer_.watched) worker_.reset();
    observer_ = std::move(observer);
    outcome_.reset();
    feeds_.clear();
    for (const NamedValue& input : schedule_.inputs) {
      feeds_.push_back({input.name, {requireInput(inputs, input.name)}});
    }
  }

  bool advance(const Progress& progress) override {
    if (outcome_) return false;
    progress.report(0, "ONNX Runtime");
    if (!worker_ || !worker_->isAlive()) load(progress);
    outcome_ = worker_->run(session_, feeds_, progress);
    for (const auto& [name, datum] : outcome_->outputs) {
      if (datum.tensor && observer_.watched.contains(name)) observer_.onTensor(name, datum.tensor);
    }
    return true;
  }

  std::vector<NamedTensor> outputs() const override {
    std::vector<NamedTensor> results;
    for (const NamedValue& output : schedule_.outputs) {
      const auto found =
          std::ranges::find(outcome_->outputs, output.name, &OrtWorker::NamedDatum::name);
      appendOutput(results, output.name, found == outcome_->outputs.end() ? Datum{} : found->datum);
    }
    return results;
  }

  std::vector<double> time(const NamedTensors& inputs, int64_t count,
                           const Progress& progress) override {
    run(inputs, progress);
    outcome_ = worker_->run(session_, feeds_, progress, count);
    return outcome_->milliseconds;
  }

  std::string version() const override { return version_; }
  double compileMilliseconds() const override { return loadMilliseconds_; }

 private:
  void load(const Progress& progress) {
    const Stopwatch stopwatch;
    auto worker = std::make_unique<OrtWorker>(
        OrtWorker::Options{options_.host, options_.threads, options_.optimise});
    const std::vector<std::string> extra(observer_.watched.begin(), observer_.watched.end());
    const auto original = loadOriginal(*worker, extra, progress);
    session_ = original ? *original : loadExport(*worker, extra, progress);
    version_ = worker->version();
    worker_ = std::move(worker);
    loadMilliseconds_ += stopwatch.milliseconds();
  }

  /// Empty if there is no such file, or if ONNX Runtime cannot read it as we could: it may be text,
  /// or of an opset that is too old or too new.
  std::optional<OrtWorker::Session> loadOriginal(OrtWorker& worker,
                                                 const std::vector<std::string>& extra,
                                                 const Progress& progress) const {
    const std::string& path = options_.originalFile.path;
    if (path.empty()) return std::nullopt;
    requireWeights(*module_);
    try {
      if (extra.empty()) return worker.load({.path = path, .level = level()}, progress);
      const std::string folder = std::filesystem::absolute(path).parent_path();
      return worker.load(
          {.bytes = withExtraOutputs(MappedFile::open(path)->bytes(), extra),
           .level = level(),
           .config = {{"session.model_external_initializers_file_folder_path", folder}}},
          progress);
    } catch (const Error&) {
      if (!worker.isAlive()) throw;
      return std::nullopt;
    }
  }

  OrtWorker::Session loadExport(OrtWorker& worker, const std::vector<std::string>& extra,
                                const Progress& progress) {
    constexpr int64_t kMostInMessage = int64_t{256} << 20;
    const bool isOld = needsOwnOpset(*module_);
    if (!isOld && weightBytesOf(*module_) <= kMostInMessage)
      return worker.load({.bytes = exportOnnx(module_, extra), .level = level()}, progress);
    const std::string path = scratch_.emplace().file("model.onnx");
    const InOpset old = isOld ? inOpset(module_) : InOpset{module_};
    saveOnnx(old.module, path,
             {.mostInlineBytes = kMostInMessage,
              .extraOutputs = extra,
              .opset = isOld ? std::optional(old.opset) : std::nullopt});
    return worker.load({.path = path, .level = level()}, progress);
  }

  ort::Level level() const { return options_.optimise ? ort::Level::All : ort::Level::Off; }

  ModulePtr module_;
  Schedule schedule_;
  EngineOptions options_;
  Observer observer_;
  std::vector<OrtWorker::NamedDatum> feeds_;
  std::optional<ScratchFolder> scratch_;
  std::unique_ptr<OrtWorker> worker_;
  OrtWorker::Session session_ = 0;
  std::optional<OrtWorker::Outcome> outcome_;
  std::string version_;
  double loadMilliseconds_ = 0;
};

std::unique_ptr<Engine> makeOrtEngine(ModulePtr module, const EngineOptions& options) {
  return std::make_unique<OrtEngine>(std::move(module), options);
}

constexpr EngineKind kOrtEngine{
    .name = "ort", .title = "ONNX Runtime", .make = makeOrtEngine, .isOrt = true};
const EngineRegistration kOrtRegistration{kOrtEngine};

}  // namespace
}  // namespace irscope
