#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"
#include "core/runtime/engine.h"

namespace irscope {

/// One of the two runs of a comparison: a stage of a model on an engine.
struct RunSpec {
  TimelinePtr timeline;
  size_t stage = 0;
  EngineKind engine = EngineKind::Compiled;
};

/// The engine for a run. Throws an `Error` if a pass failed on the way to the stage.
std::unique_ptr<Engine> makeEngine(const RunSpec& run, EngineOptions options,
                                   const Progress& progress = Progress::none());

struct ComparisonRequest {
  /// The run under test, and the reference.
  RunSpec a;
  RunSpec b;
  /// Those that are missing are generated from the seed.
  NamedTensors inputs;
  uint64_t seed = 0;
  /// Saved tensors to take as the reference, in place of run B.
  std::optional<NamedTensors> expected;
  /// Replaces the relative tolerance that each tensor's precision suggests.
  std::optional<double> tolerance;
  /// 0 for one a core.
  int threads = 0;
};

/// One tensor that both runs computed.
struct TensorComparison {
  std::string name;
  /// The op that computes it, in the stage of run A.
  NodeId node = NodeId::None;
  std::string nodeName;
  std::string op;
  Shape shape;
  bool ok = true;
  double maxAbs = 0;
  /// The error's RMS over the reference's.
  double relativeError = 0;
  double cosine = 1;
  /// Empty for a tensor without a channel axis.
  std::optional<int64_t> worstChannel;
  /// Why it is not ok, or a caveat such as "delegated to ONNX Runtime". May be empty.
  std::string note;
  /// The channels that are wrong throughout.
  std::vector<int64_t> badChannels;
  double referenceRms = 0;
};

struct Comparison {
  /// In A's order of execution.
  std::vector<TensorComparison> tensors;
  /// An index into `tensors`; empty if all match.
  std::optional<size_t> firstDivergence;
  /// Tensors of A's stage that exist only inside a fused kernel.
  std::vector<std::string> fusedAway;
  /// Tensors that only one run has.
  std::vector<std::string> unpaired;
  /// Op types that ONNX Runtime ran for one of our engines.
  std::vector<std::string> delegated;
  /// The sizes that generated inputs have where the model leaves them open, by symbol.
  std::map<std::string, int64_t> assumedDims;
};

/// Runs both and compares every tensor that they share. Throws an `Error` if either cannot run.
Comparison compareRuns(const ComparisonRequest& request,
                       const Progress& progress = Progress::none());

struct TensorPair {
  Tensor a;
  Tensor b;
};

/// Computes one tensor of a comparison again, to look at it: a comparison keeps none.
TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const Progress& progress = Progress::none());

}  // namespace irscope
