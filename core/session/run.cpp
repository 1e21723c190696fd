#include "core/session/run.h"

#include <algorithm>
#include <utility>

#include "core/platform/cut_files.h"
#include "core/runtime/run_spec.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

size_t stageToRun(const Timeline& timeline, const std::string& asked, const EngineKind& engine) {
  if (engine.isLiteRt) return stageForLiteRt(timeline, asked);
  if (asked.empty() && timeline.outsideCompiler() != nullptr) return timeline.defaultStage();
  if (asked.empty() && (engine.isVendors || !timeline.can(Can::Edit)))
    return timeline.placedStage();
  // Beside our pipeline, ONNX Runtime is the second opinion, so it gets the file as it is.
  if (asked.empty()) return engine.isOrt ? 0 : timeline.lastGraphStage();
  // The lowered stages show what `compiled` makes of the last graph.
  const size_t stage = timeline.findStage(asked);
  if (stage > timeline.lastGraphStage() && !engine.compiles) {
    fail("only the compiled engine runs ", timeline.headers()[stage].name, "; the last stage for ",
         engine.name, " is ", timeline.headers()[timeline.lastGraphStage()].name);
  }
  return std::min(stage, timeline.lastGraphStage());
}

void measure(Engine& engine, const NamedTensors& inputs, const RunRequest& request,
             RunReport& report, const Progress& progress) {
  constexpr int64_t kMostRepeats = 25;
  report.medianMilliseconds =
      median(engine.time(inputs, std::max<int64_t>(request.repeats, 1), progress));
  report.repeats =
      request.repeats > 0
          ? request.repeats
          : std::clamp<int64_t>(1000 / std::max(report.medianMilliseconds, 1.0), 1, kMostRepeats);
  report.outputs = engine.outputs();
  if (request.timesKernels) report.profile = profileRuns(engine, inputs, report.repeats, progress);
}

}  // namespace

RunReport runModel(RunRequest request, const Progress& progress) {
  failIfFilesAreCut();
  RunSpec run{std::move(request.timeline)};
  run.engine = request.engine ? request.engine : engineNamed(run.timeline->defaultEngine());
  if (request.tensors.any() && request.stage.empty() && !run.engine->needsPython())
    request.stage = "0";
  run.stage = run.timeline->inOurOps(stageToRun(*run.timeline, request.stage, *run.engine));
  RunReport report{.engine = run.engine,
                   .stage = run.timeline->headers()[run.engine->isLiteRt ? 0 : run.stage].name};
  if (const OutsideCompiler* compiler = run.timeline->outsideCompiler())
    report.compiledBy = compiler->titleAndVersion();

  const Stopwatch passes;
  ModulePtr module = requireStage(*run.timeline, run.stage, progress)->module;
  const TensorWatch watch(request.tensors, *run.timeline, *module, report.stage, progress);
  EngineOptions options{.threads = request.settings.threads, .optimise = request.optimises};
  if (run.engine->compiles) {
    options.weights = takeWeights(module);
    run.module = module;
  }
  const auto engine = makeEngine(run, std::move(options), progress);
  report.compileMilliseconds = passes.milliseconds();
  run = {};  // Its stages hold the weights too.

  const RunSettings& settings = request.settings;
  const NamedTensors given = readInputFiles(settings.files, *module, settings.images);
  report.assumedDims = withSizesThatRun(SizeGuess::Usual, [&](SizeGuess guess) {
    const ModelInputs inputs = completeInputs(*module, given, settings.seed, Trial::Mixed, guess);
    try {
      measure(*engine, inputs.tensors, request, report, progress);
      report.tensors = watch.run(*engine, inputs.tensors, progress);
    } catch (const Error& error) {
      failWithAssumptions(error, inputs);
    }
    report.generatedInputs = inputs.generated;
    return inputs.assumedDims;
  });
  for (const std::string& name : request.tensors.names)
    if (std::ranges::count(report.tensors, name, &NamedTensor::name) == 0)
      fail("the engine ", run.engine->name, " does not show '", name, "' at the stage ",
           report.stage, ": it is inside a fused kernel, or is no plain tensor");
  report.engineVersion = engine->version();
  report.delegated = delegatedOpTypes(*engine);
  report.compileMilliseconds += engine->compileMilliseconds();
  return report;
}

}  // namespace irscope
