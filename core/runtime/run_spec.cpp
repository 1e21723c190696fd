#include "core/runtime/run_spec.h"

#include "core/support/error.h"

namespace irscope {

ModulePtr moduleOf(const RunSpec& run, const Progress& progress) {
  if (run.module) return run.module;
  const StagePtr stage = run.timeline->stage(run.timeline->inOurOps(run.stage), progress);
  if (stage->halted) {
    fail("the stage '", run.timeline->headers()[run.stage].name, "' cannot be run: ", stage->error);
  }
  return stage->module;
}

std::unique_ptr<Engine> makeEngine(const RunSpec& run, EngineOptions options,
                                   const Progress& progress) {
  ModulePtr module = moduleOf(run, progress);
  if (run.engine->isOrt && !run.module)
    options.originalFile = run.timeline->fileOf(run.stage, progress);
  options.host = run.timeline->host();
  // A toolchain's file and settings are for its own engine.
  if (run.engine->name != run.timeline->defaultEngine())
    options.host.settings.clear();
  else if (run.engine->isVendors && !run.module)
    options.originalFile = run.timeline->fileOf(run.stage, progress);
  if (run.engine->isLiteRt) {
    if (run.timeline->format() != "tflite")
      fail(run.timeline->paths().front(), ": the engine litert runs only a .tflite file");
    options.originalFile = {run.timeline->paths().front()};
  }
  return makeEngine(run.engine, std::move(module), std::move(options));
}

}  // namespace irscope
