#pragma once

#include <QString>

#include "core/runtime/comparison/comparison.h"
#include "tests/support/models.h"

namespace irscope::test {

/// A stage on an engine, against the imported model on ONNX Runtime. An empty stage is the default.
ComparisonRequest againstOrt(const TimelinePtr& timeline, const std::string& stage,
                             EngineKind engine = EngineKind::Compiled);

/// The first wrong tensor and why; empty if all match.
QString firstMismatch(const Comparison& comparison);

}  // namespace irscope::test
