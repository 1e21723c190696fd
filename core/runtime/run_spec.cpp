#include "core/runtime/run_spec.h"

#include "core/compiler/support/error.h"

namespace irscope {

ModulePtr moduleOf(const RunSpec& run, const Progress& progress) {
  if (run.module) return run.module;
  const StagePtr stage = run.timeline->stage(run.stage, progress);
  if (stage->failed && run.timeline->isModel()) {
    fail("the stage '", run.timeline->headers()[run.stage].name, "' cannot be run: ", stage->error);
  }
  return stage->module;
}

std::unique_ptr<Engine> makeEngine(const RunSpec& run, EngineOptions options,
                                   const Progress& progress) {
  const Timeline& timeline = *run.timeline;
  if (run.stage == 0 && !run.module && timeline.options().pins.empty() &&
      timeline.paths().size() == 1) {
    options.originalFile = timeline.paths().front();
  }
  return makeEngine(run.engine, moduleOf(run, progress), std::move(options));
}

}  // namespace irscope
