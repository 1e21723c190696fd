#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/runtime/profile.h"
#include "core/session/run_settings.h"
#include "core/session/tensor_watch.h"

namespace irscope {

struct RunRequest {
  /// Move it in: the run can then free each weight once the engine has packed it.
  TimelinePtr timeline;
  /// By index or name; empty for the one that suits the engine.
  std::string stage;
  /// Null for the toolchain's own.
  const EngineKind* engine = nullptr;
  RunSettings settings;
  /// How many runs to time after the first; 0 for as many as fit in about a second.
  int64_t repeats = 1;
  /// Whether ONNX Runtime may rewrite the graph.
  bool optimises = false;
  bool timesKernels = false;
  /// With any, the default stage is the model as it was written, which has them all.
  WantedTensors tensors;
};

struct RunReport {
  const EngineKind* engine = nullptr;
  /// Empty for one of ours.
  std::string engineVersion;
  std::string stage;
  /// "ONNX Runtime 1.24.2", where another's compiler made the stage.
  std::string compiledBy;
  std::map<std::string, int64_t> assumedDims;
  std::vector<std::string> generatedInputs;
  std::vector<NamedTensor> outputs;
  /// Those that were asked for, under the names that were used.
  std::vector<NamedTensor> tensors;
  std::vector<std::string> delegated;
  int64_t repeats = 0;
  double medianMilliseconds = 0;
  double compileMilliseconds = 0;
  RunProfile profile;
};

/// Slow; any thread may call. Throws an `Error` for bad input.
RunReport runModel(RunRequest request, const Progress& progress = Progress::none());

}  // namespace irscope
