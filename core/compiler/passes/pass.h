#pragma once

#include <functional>
#include <string>

#include "core/compiler/ir/rewriter.h"
#include "core/compiler/support/progress.h"

namespace irscope {

/// A step of the pipeline. Each is made by a function in its own file of this folder.
struct Pass {
  std::string name;
  /// One sentence, for tooltips and help.
  std::string summary;
  std::function<void(Rewriter&, const Progress&)> run;
};

/// Runs a pass, brings the types up to date and verifies the result. Throws an `Error` if it fails.
Rewriter::Outcome runPass(const Pass& pass, const ModulePtr& input,
                          const Progress& progress = Progress::none());

}  // namespace irscope
