#pragma once

#include <QString>

#include "core/runtime/engine.h"
#include "tests/support/models.h"

namespace irscope::test {

/// The outputs that ONNX Runtime gives a model as it was imported, to hold its stages against.
class Original {
 public:
  /// Inputs that are not given are standard normal.
  explicit Original(const TimelinePtr& timeline, NamedTensors given = {});

  /// What is wrong with a stage's export; empty if ONNX's checker takes it and no output's error
  /// has an RMS above `tolerance` times the output's own.
  QString faultOf(const ModulePtr& module, double tolerance = 1e-4) const;
  /// Likewise on one of our engines.
  QString faultOn(const EngineKind* engine, const ModulePtr& module, double tolerance = 1e-4) const;
  /// Of the first graph stage that has one.
  QString faultOfAnyStage(const Timeline& timeline) const;

 private:
  /// Some files put ONNX Runtime's own ops in the default domain, and so must their exports.
  bool passesChecker_ = true;
  NamedTensors inputs_;
  std::vector<NamedTensor> outputs_;
};

/// The ops of a stage in order, as in "Conv Relu".
QString opsOf(const ModulePtr& module);

}  // namespace irscope::test
