#include "core/session/compare.h"

#include <algorithm>

#include "core/platform/cut_files.h"
#include "core/runtime/comparison/saved_reference.h"
#include "core/runtime/diagnosis/reproducer.h"
#include "core/runtime/inputs/dataset.h"
#include "core/session/bug_report.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "core/toolchains/toolchain.h"

namespace irscope {
namespace {

size_t stageToTest(const CompareRequest& request) {
  const Timeline& timeline = *request.timeline;
  if ((request.engine ? request.engine : engineNamed(timeline.defaultEngine()))->isLiteRt)
    return stageForLiteRt(timeline, request.stage);
  if (!request.stage.empty())
    return std::min(timeline.findStage(request.stage), timeline.lastGraphStage());
  // Our passes would merge the nodes that a second model or saved tensors let us judge one by one.
  const bool isOwnAffair = request.otherModel.empty() && request.savedTensors.empty();
  const auto isVendors = [](const EngineKind* kind) { return kind != nullptr && kind->isVendors; };
  if (isVendors(request.engine) || isVendors(request.referenceEngine))
    return timeline.placedStage();
  return isOwnAffair ? timeline.defaultStage() : stageAsWritten(timeline);
}

/// Another's compiler may run its passes in another order for each model.
size_t stageLike(const RunSpec& tested, const Timeline& other) {
  const Timeline& timeline = *tested.timeline;
  if (timeline.convertedStage() > 0 &&
      (tested.stage == timeline.convertedStage() || !timeline.can(Can::Edit)))
    return stageAsWritten(other);
  return tested.stage == timeline.defaultStage()
             ? other.defaultStage()
             : other.findStage(timeline.headers()[tested.stage].name);
}

RunSpec referenceFor(const CompareRequest& request, const RunSpec& tested,
                     const Progress& progress) {
  const EngineKind* usual = tested.engine->needsPython() ? engineNamed("compiled") : tested.engine;
  RunSpec reference{request.timeline, 0, request.referenceEngine ? request.referenceEngine : usual};
  if (!request.otherModel.empty()) {
    reference.timeline = request.otherOptions
                             ? openModel(request.otherModel, *request.otherOptions, progress)
                             : openReference(request.otherModel, *request.timeline,
                                             request.timeline->options(), progress);
    if (request.referenceStage.empty()) reference.stage = stageLike(tested, *reference.timeline);
  }
  if (!request.referenceStage.empty())
    reference.stage = reference.timeline->findStage(request.referenceStage);
  reference.stage =
      reference.timeline->inOurOps(std::min(reference.stage, reference.timeline->lastGraphStage()));
  return reference;
}

/// A match on ONNX Runtime is easily taken to cover what it does to a model once it is deployed.
void noteIdleOptimiser(Diagnosis& diagnosis) {
  const ComparisonRequest& request = diagnosis.request;
  const bool ranOrt = request.a.engine->isOrt || (!request.expected && request.b.engine->isOrt);
  if (!ranOrt || request.a.timeline->outsideCompiler() != nullptr) return;
  const std::string& version = diagnosis.comparison.ortVersion;
  diagnosis.comparison.unchecked.push_back(
      cat("ONNX Runtime", version.empty() ? "" : " ", version,
          " ran with its optimiser off. To check the optimiser too, choose ONNX Runtime as the "
          "toolchain (--toolchain ort)."));
}

/// A match under a toolchain that runs nothing is easily taken to be about its device.
void noteIdleToolchain(Diagnosis& diagnosis) {
  const Timeline& timeline = *diagnosis.request.a.timeline;
  const Toolchain& toolchain = toolchainNamed(timeline.options().toolchain.name);
  if (toolchain.readsOnlyTflite && !findEngine(toolchain.name))
    diagnosis.comparison.unchecked.push_back(
        cat(toolchain.title, " cannot run a model, so nothing here is what its device computes."));
}

template <typename Make>
auto makingReproducer(const Make& make) try {
  return make();
} catch (const Error& error) {
  throw NoReproducer(cat("no reproducer was written: ", error.what()));
}

ModulePtr moduleToFeed(const RunSpec& tested, const Progress& progress) {
  // Where another's compiler fails on a model that runs, that is the finding.
  const size_t needed = tested.timeline->outsideCompiler() != nullptr ? 0 : tested.stage;
  return requireStage(*tested.timeline, needed, progress)->module;
}

ComparisonRequest runsFor(const CompareRequest& request, const Progress& progress) {
  if (!request.otherModel.empty() && !request.savedTensors.empty())
    fail("compare takes a second model or saved tensors, not both");
  failIfFilesAreCut();
  const RunSettings& settings = request.settings;
  // On its own: GCC 15 destroys a nested aggregate twice if a later member throws.
  const RunSpec tested{
      request.timeline, request.timeline->inOurOps(stageToTest(request)),
      request.engine ? request.engine : engineNamed(request.timeline->defaultEngine())};
  ComparisonRequest runs{.a = tested,
                         .seed = settings.seed,
                         .tolerance = settings.tolerance,
                         .threads = settings.threads,
                         .trials = settings.trials,
                         .savedFormat = settings.savedFormat,
                         .detailed = request.detailed};
  runs.inputs = readInputFiles(settings.files, *moduleToFeed(tested, progress), settings.images);
  if (request.savedTensors.empty())
    runs.b = referenceFor(request, tested, progress);
  else
    useSavedTensors(runs, request.savedTensors, progress);
  return runs;
}

DatasetComparison::Sample outcomeOf(std::string name, const Comparison& comparison) {
  DatasetComparison::Sample sample{std::move(name), comparison.verdict};
  for (const TensorComparison& tensor : comparison.tensors)
    if (tensor.isOutput) sample.relativeError = std::max(sample.relativeError, tensor.severity());
  return sample;
}

}  // namespace

Diagnosis compare(const CompareRequest& request, const Progress& progress) {
  Diagnosis diagnosis = diagnose(runsFor(request, progress), request.savedTensors, progress);
  noteIdleOptimiser(diagnosis);
  noteIdleToolchain(diagnosis);
  return diagnosis;
}

DatasetComparison compareOnDataset(const CompareRequest& request, const std::string& path,
                                   const Progress& progress) {
  if (!request.savedTensors.empty())
    fail("saved tensors are of one input, so they cannot go with a dataset");
  if (!request.settings.files.empty())
    fail("a dataset gives all inputs, so no others can go with it");
  ComparisonRequest runs = runsFor(request, progress);
  runs.trials = {Trial::Mixed};
  const ModulePtr model = moduleToFeed(runs.a, progress);
  const Dataset dataset(path, *model, request.settings.images);
  const auto badness = [](const DatasetComparison::Sample& sample) {
    return std::pair(sample.verdict, sample.relativeError);
  };
  DatasetComparison result;
  for (size_t index = 0; index < dataset.size(); ++index) {
    const std::string& name = dataset.nameOf(index);
    progress.report(static_cast<double>(index) / dataset.size(), "comparing on " + name);
    try {
      runs.inputs = dataset.read(index, *model);
      Diagnosis diagnosis =
          blaming(name, [&] { return diagnose(runs, {}, Progress(progress, {})); });
      const auto sample = outcomeOf(name, diagnosis.comparison);
      const auto place =
          std::ranges::upper_bound(result.samples, badness(sample), std::greater(), badness);
      if (place == result.samples.begin()) result.worst = std::move(diagnosis);
      result.samples.insert(place, sample);
    } catch (const Error& error) {
      result.unreadable.emplace_back(error.what());
    }
  }
  if (result.samples.empty()) failForEverySample(result.unreadable);
  noteIdleOptimiser(result.worst);
  noteIdleToolchain(result.worst);
  return result;
}

std::string saveReproducer(Diagnosis diagnosis, const std::string& folder,
                           const Progress& progress) {
  checkFolderIsFree(folder);
  const auto& [request, comparison] = std::tie(diagnosis.request, diagnosis.comparison);
  if (comparison.cuts)
    throw NoReproducer("no reproducer was written: irscope makes none for a vendor's engine");
  if (!canRunDirectly(request)) {
    const Reproducer reproducer =
        makingReproducer([&] { return makeReproducer(request, comparison, progress); });
    writeReproducer(reproducer, folder);
    return cat("Wrote a reproducer of ", counted(reproducer.ops, "op"), " to ", folder);
  }
  const BugReport report = makingReproducer([&] {
    if (!canBisect(request, comparison)) fail("direct runs show no difference that repeats");
    if (!diagnosis.bisection) diagnosis.bisection = bisect(request, comparison, progress);
    return makeBugReport(diagnosis, progress);
  });
  writeNewFolder(folder, report.files);
  return cat("Wrote a reproducer of ", counted(report.ops, "op"),
             ", and the bug report report.md, to ", folder);
}

}  // namespace irscope
