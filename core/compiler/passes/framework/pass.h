#pragma once

#include <functional>
#include <string>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/passes/framework/pipeline_options.h"
#include "core/support/progress.h"

namespace irscope {

/// What a step of a compilation is for. They mostly come in this order.
enum class Phase : uint8_t {
  Read,  ///< it makes the model readable, and rewrites no op
  Optimise,
  Convert,    ///< to another layout or precision
  Partition,  ///< or group into kernels
  Lower,
  PlanMemory,
};

/// A step of the pipeline. Each is made by a function in its own file of `passes/`.
struct Pass {
  std::string name;
  /// One sentence, for tooltips and help.
  std::string summary;
  /// Null where the options leave it nothing to do.
  std::function<void(Rewriter&, const Progress&)> run;
  Phase phase = Phase::Optimise;
  /// Whether the pass does the same under both sets of options. Null where it reads none.
  bool (*agrees)(const PipelineOptions&, const PipelineOptions&) = nullptr;
};

/// Marks a pass as reading these options, so that changing them computes its stage again.
template <auto... members>
Pass reading(Pass pass) {
  pass.agrees = [](const PipelineOptions& a, const PipelineOptions& b) {
    return ((a.*members == b.*members) && ...);
  };
  return pass;
}

/// `what` is the choice that switches the pass on.
Pass onlyIf(bool isChosen, std::string_view what, Pass pass);

/// A pass's file ends with `const PassRegistration kItsPass{itsPass};`.
struct PassRegistration {
  explicit PassRegistration(Pass (*make)(const PipelineOptions&)) noexcept;
};

/// In no particular order.
std::vector<Pass> registeredPasses(const PipelineOptions& options);

/// Throws an `Error` that lists the passes.
const Pass& passNamed(const std::vector<Pass>& passes, std::string_view name);

/// Runs a pass, brings the types up to date and verifies the result. Throws an `Error` if it fails.
Rewriter::Outcome runPass(const Pass& pass, const ModulePtr& input,
                          const Progress& progress = Progress::none());

/// Runs a registered pass with the default options.
ModulePtr afterPass(std::string_view name, const ModulePtr& input,
                    const Progress& progress = Progress::none());

/// The IR after only the first `count` rewrites of a pass. Nodes have the ids of the whole run.
ModulePtr runPassPartly(const Pass& pass, const ModulePtr& input, size_t count,
                        const Progress& progress = Progress::none());

}  // namespace irscope
