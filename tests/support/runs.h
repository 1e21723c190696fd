#pragma once

#include <QString>

#include "core/runtime/comparison/comparison.h"
#include "tests/support/models.h"

namespace irscope::test {

/// At the default stage.
RunSpec runOf(const TimelinePtr& timeline);
RunSpec runOfText(const std::string& graph, int opset = 21);
/// As the text has it, without our passes.
RunSpec writtenAs(const std::string& graph, int opset = 21);

/// A stage on an engine, against the imported model on ONNX Runtime. An empty stage is the default.
ComparisonRequest againstOrt(const TimelinePtr& timeline, const std::string& stage,
                             const EngineKind* engine = engineNamed("compiled"));
/// In all trials.
ComparisonRequest thorough(const RunSpec& a, const RunSpec& b);

const TensorComparison& named(const Comparison& comparison, const std::string& name);
const TensorComparison& firstOf(const Comparison& comparison);

/// The first divergence and why, else the verdict; empty for a match.
QString firstMismatch(const Comparison& comparison);

/// Runs both sides again and subtracts their outputs, with none of the judge's code. Gives the
/// first that differs; empty if none does.
QString plainDifference(const ComparisonRequest& request, SizeGuess guess = SizeGuess::Usual);

/// What the judge or `plainDifference` objects to; empty if neither does.
QString disagreement(const ComparisonRequest& request);

}  // namespace irscope::test
