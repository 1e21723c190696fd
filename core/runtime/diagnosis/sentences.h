#pragma once

#include "core/runtime/diagnosis/diagnosis.h"
#include "core/runtime/diagnosis/non_finite.h"

// What a comparison has found, in the same words on the command line, in the window and in a
// report.

namespace irscope {

/// The node that a verdict points to.
struct Culprit {
  NodeName node;
  std::string tensor;
  /// Whether the evidence singles it out. If not, the fault is among the suspects.
  bool isLocated = true;
  std::vector<NodeName> suspects;
};

/// Of the first divergence, or of an output that the reference lacks.
std::optional<Culprit> culpritOf(const Comparison& comparison);
Culprit culpritOf(const TensorComparison& tensor);

/// "model.onnx at dce on compiled".
std::string describe(const RunSpec& run);
std::string describeReference(const Diagnosis& diagnosis);
/// "iteration 3 of Loop 'decode'", "the else_branch of If 'gate'". Empty outside control flow.
std::string describe(std::span<const BodyRun> place);

/// "Mismatch: Mul 'head' is at fault."
std::string verdictOf(const Diagnosis& diagnosis);
/// The evidence, and what follows from it: the first NaN, its fix, the pass.
std::vector<std::string> findingsOf(const Diagnosis& diagnosis);
/// What was assumed. For what was left out, see `Comparison::unchecked`.
std::vector<std::string> caveatsOf(const Diagnosis& diagnosis);

/// Its standing, its note, and how it was read and paired where that is not plain. May be empty.
std::string remarksOn(const TensorComparison& tensor);

/// "3.1e-05", "0", "inf".
std::string errorText(double error);
/// "42.1", "∞".
std::string decibelText(double decibels);

/// "4.0%", or "2.5e-04" where a percentage would show nothing.
std::string shareText(double share);

}  // namespace irscope
