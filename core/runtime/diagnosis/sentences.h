#pragma once

#include "core/runtime/diagnosis/bisection.h"
#include "core/runtime/diagnosis/overflow.h"

// What a comparison has found, in the same words on the command line, in the window and in a
// report.

namespace irscope {

/// All that is known of one comparison.
struct Diagnosis {
  ComparisonRequest request;
  /// Where `request.expected` was read from.
  std::string savedPath;
  Comparison comparison;
  std::optional<Bisection> bisection;
  std::optional<PrecisionFix> fix;
};

/// "model.onnx at dce on compiled".
std::string describe(const RunSpec& run);
std::string describeReference(const Diagnosis& diagnosis);

/// "Match: 12 tensors compared."
std::string verdictOf(const Comparison& comparison);
/// What follows from the verdict: whose fault, the first NaN, its fix, the pass.
std::vector<std::string> findingsOf(const Diagnosis& diagnosis);
/// What was assumed, or left out.
std::vector<std::string> caveatsOf(const Diagnosis& diagnosis);

/// Its note, and how it was read and paired where that is not plain. May be empty.
std::string remarksOn(const TensorComparison& tensor);

/// "3.1e-05", "0", "inf".
std::string errorText(double error);
/// "42.1", "∞".
std::string decibelText(double decibels);

}  // namespace irscope
