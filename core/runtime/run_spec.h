#pragma once

#include "core/compiler/timeline/timeline.h"
#include "core/runtime/engine.h"

namespace irscope {

/// A stage of a model on an engine.
struct RunSpec {
  TimelinePtr timeline;
  size_t stage = 0;
  const EngineKind* engine = engineNamed("compiled");
  /// Runs in place of the stage's own IR: the stage after only some of its rewrites, say.
  ModulePtr module;
};

/// Throws an `Error` if a pass failed on the way to the stage.
ModulePtr moduleOf(const RunSpec& run, const Progress& progress = Progress::none());
std::unique_ptr<Engine> makeEngine(const RunSpec& run, EngineOptions options,
                                   const Progress& progress = Progress::none());

}  // namespace irscope
