#pragma once

#include <functional>
#include <string>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/support/progress.h"

namespace irscope {

struct PipelineOptions;

/// A step of the pipeline. Each is made by a function in its own file of this folder.
struct Pass {
  std::string name;
  /// One sentence, for tooltips and help.
  std::string summary;
  /// Null where the options leave it nothing to do.
  std::function<void(Rewriter&, const Progress&)> run;
  /// Whether the pass does the same under both sets of options. Null where it reads none.
  bool (*agrees)(const PipelineOptions&, const PipelineOptions&) = nullptr;
};

/// Runs a pass, brings the types up to date and verifies the result. Throws an `Error` if it fails.
Rewriter::Outcome runPass(const Pass& pass, const ModulePtr& input,
                          const Progress& progress = Progress::none());

/// The IR after only the first `count` rewrites of a pass. Nodes have the ids of the whole run.
ModulePtr runPassPartly(const Pass& pass, const ModulePtr& input, size_t count,
                        const Progress& progress = Progress::none());

}  // namespace irscope
