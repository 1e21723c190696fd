#pragma once

#include "core/runtime/diagnosis/bisection.h"
#include "core/runtime/diagnosis/precision_fix.h"

namespace irscope {

/// All that is known of one comparison.
struct Diagnosis {
  /// What `comparison` is of. Its stage may be an earlier one than was asked for.
  ComparisonRequest request;
  /// Where `request.expected` was read from.
  std::string savedPath;
  Comparison comparison;
  std::optional<Bisection> bisection;
  std::optional<PrecisionFix> fix;
};

/// The stage at which a model is still as its file has it, but for calls of functions. It is the
/// default stage if the options ask for a change, such as a lower precision.
size_t stageAsWritten(const Timeline& timeline);

/// `compareRuns`, but saved tensors that A's stage has folded away are compared at a stage that
/// still has them. If that is a mismatch, it is what the diagnosis is of.
Diagnosis diagnose(ComparisonRequest request, std::string savedPath,
                   const Progress& progress = Progress::none());

}  // namespace irscope
