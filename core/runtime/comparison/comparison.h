#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/comparison/saved_tensors.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/run_spec.h"

namespace irscope {

/// Which tensors have their node run again on the reference's values.
enum class LocalErrors : uint8_t {
  None,
  Suspects,  ///< those that mismatch or are computed in less than f32, up to a limit
  All,
};

struct ComparisonRequest {
  /// The run under test, and the reference.
  RunSpec a;
  RunSpec b;
  /// Those that are missing are generated from the seed.
  NamedTensors inputs;
  uint64_t seed = 0;
  /// Saved tensors to take as the reference, in place of run B.
  std::optional<SavedTensors> expected;
  /// Replaces the relative tolerance that each tensor's precision suggests.
  std::optional<double> tolerance;
  /// 0 for one a core.
  int threads = 0;
  /// Run until one finds a mismatch. Only the first is if no float is generated, or against saved
  /// tensors.
  std::vector<Trial> trials{Trial::Mixed};
  LocalErrors localErrors = LocalErrors::None;
  /// What the user says of `expected`.
  DumpFormat dumpFormat;
  /// Tensors whose `channels` are wanted, besides the first that diverges.
  std::set<std::string> detailed;
  /// The first to be tried.
  SizeGuess sizeGuess = SizeGuess::Usual;
};

/// How far a tensor, or one channel of it, is from the reference. Apart from `maxAbs`, the measures
/// are over the elements that are finite on both sides.
struct ErrorMeasures {
  double maxAbs = 0;
  /// The largest error over the reference's element, where that is not zero.
  double maxRelative = 0;
  /// The error's RMS over the reference's.
  double relativeError = 0;
  double cosine = 1;
  double referenceRms = 0;
  double referenceMagnitude = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t referenceNans = 0;
  int64_t referenceInfinities = 0;
  /// Elements that are NaN or infinite on one side, and not the same on the other.
  int64_t clashes = 0;

  /// What to rank and colour by.
  double severity() const { return clashes > 0 ? INFINITY : relativeError; }
  /// Signal over noise in decibels; infinite without an error.
  double sqnr() const { return 0 - 20 * std::log10(severity()); }
};

/// The error that a node adds by itself: that of its result, given the reference's operands.
struct LocalError : ErrorMeasures {
  bool ok = true;
};

enum class PairedBy : uint8_t { Name, Lineage, Position, Structure };

/// "name", "lineage".
std::string_view nameOf(PairedBy by);

/// One tensor that both runs computed.
struct TensorComparison : ErrorMeasures {
  std::string name;
  /// The op that computes it, in the stage of run A.
  NodeId node = NodeId::None;
  std::string nodeName;
  std::string op;
  Shape shape;
  bool ok = true;
  /// Empty for a tensor without a channel axis.
  std::optional<int64_t> worstChannel;
  /// Why it is not ok, or a caveat such as "delegated to ONNX Runtime". May be empty.
  std::string note;
  /// The channels that are wrong throughout.
  std::vector<int64_t> badChannels;
  /// Along axis 1. See `ComparisonRequest::detailed`.
  std::vector<ErrorMeasures> channels;
  std::optional<LocalError> local;

  /// As each side computed it.
  DType dtype = DType::Unknown;
  DType referenceDtype = DType::Unknown;
  std::string referenceName;
  /// `None` against saved tensors.
  NodeId referenceNode = NodeId::None;
  PairedBy pairedBy = PairedBy::Name;
  /// What was done to make the two comparable: "NHWC, dequantised". Mostly empty.
  std::string reading;
};

struct Comparison {
  /// In A's order of execution.
  std::vector<TensorComparison> tensors;
  /// An index into `tensors`; empty if all match.
  std::optional<size_t> firstDivergence;
  /// Tensors of A's stage that exist only inside a fused kernel.
  std::vector<std::string> fusedAway;
  /// Tensors that only one run has: first A's, then the reference's.
  std::vector<std::string> unpaired;
  size_t unpairedOfA = 0;
  /// Op types that ONNX Runtime ran for one of our engines.
  std::vector<std::string> delegated;
  /// The sizes that generated inputs have where the model leaves them open, by symbol.
  std::map<std::string, int64_t> assumedDims;
  bool hasGeneratedInputs = false;

  /// The one that `tensors` is of: that which found a mismatch, else the first.
  Trial trial = Trial::Mixed;
  /// How many were run.
  size_t trialCount = 1;
  /// Why trials were not followed to their end, a sentence each.
  std::vector<std::string> setAside;
  /// What gave `assumedDims`.
  SizeGuess sizeGuess = SizeGuess::Usual;
};

/// Runs both and compares every tensor that they share. Throws an `Error` if either cannot run.
Comparison compareRuns(const ComparisonRequest& request,
                       const Progress& progress = Progress::none());

/// The request for just the trial that a comparison reports, without local errors.
ComparisonRequest narrowed(ComparisonRequest request, const Comparison& comparison);

/// Indices of the tensors that have an error, worst first: by local error where it is known.
std::vector<size_t> rankByError(const Comparison& comparison);

struct TensorPair {
  Tensor a;
  Tensor b;
};

/// Computes one tensor of a comparison's first trial again, to look at it: a comparison keeps none.
/// Of an unpaired tensor, one half is empty.
TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const Progress& progress = Progress::none());

}  // namespace irscope
