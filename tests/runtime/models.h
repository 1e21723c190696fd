#pragma once

#include <QString>

#include <functional>

#include "core/runtime/comparison.h"

namespace irscope::test {

/// A graph in ONNX's text syntax, such as "(float[2] x) => (y) { y = Relu(x) }".
TimelinePtr modelOfText(const std::string& graph, int opset = 21);

/// A stage on an engine, against the imported model on ONNX Runtime. An empty stage is the default.
ComparisonRequest againstOrt(const TimelinePtr& timeline, const std::string& stage,
                             EngineKind engine = EngineKind::Compiled);

/// The first wrong tensor and why; empty if all match.
QString firstMismatch(const Comparison& comparison);

/// The message of the `Error` that it throws; empty if it throws none.
QString errorOf(const std::function<void()>& action);

}  // namespace irscope::test
