#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

enum class EngineKind : uint8_t { Reference, Compiled, Ort };

/// "reference", "compiled", "ort".
std::string_view nameOf(EngineKind engine);

using NamedTensors = std::map<std::string, Tensor>;

/// One of the two runs of a comparison: a stage of a model on an engine.
struct RunSpec {
  TimelinePtr timeline;
  size_t stage = 0;
  EngineKind engine = EngineKind::Compiled;
};

struct ComparisonRequest {
  /// The run under test, and the reference.
  RunSpec a;
  RunSpec b;
  /// Those that are missing are generated from the seed.
  NamedTensors inputs;
  uint64_t seed = 0;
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
