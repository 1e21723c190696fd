#pragma once

#include <string>
#include <vector>

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/timeline/timeline.h"
#include "core/session/split.h"

namespace irscope {

/// A change that would help, with the effect that it had when it was tried on a copy.
struct Fix {
  /// "bind-params", "pin-dims", "split-maxpool".
  std::string id;
  /// Imperative and short: "Bind the parameters".
  std::string title;
  std::string description;
  Fidelity fidelity = Fidelity::Exact;
  /// The timeline's options with the fix applied: pass them to `Timeline::withOptions`.
  PipelineOptions options;

  /// Whether it adds a rewrite of the model, rather than pins or ordinary passes.
  bool rewrites = false;
  /// Set if it is no change of options, but a way to write the model as several.
  std::optional<SplitPlan> split;

  int64_t dynamicOpsAfter = 0;
  /// These are 0 without a target. A vendor's compiler gave them, if one is chosen.
  size_t partitionsAfter = 0;
  int64_t offloadedOpsAfter = 0;
  int64_t cpuLayersAfter = 0;
  double macsShareAfter = 0;
  bool isRefusedAfter = false;

  bool isExact() const { return fidelity == Fidelity::Exact; }
};

/// The fixes that apply to a model, most helpful first. None for a dump.
std::vector<Fix> proposeFixes(const Timeline& timeline,
                              const Progress& progress = Progress::none());

/// Those of them that change which sizes it takes or gives.
std::vector<Fix> proposeSizeFixes(const Timeline& timeline,
                                  const Progress& progress = Progress::none());

/// The timeline with a proposed fix applied; "exact" applies the best set of exact ones. Throws an
/// `Error` that lists the fixes on offer.
TimelinePtr applyFix(const TimelinePtr& timeline, const std::string& id,
                     const Progress& progress = Progress::none());

}  // namespace irscope
