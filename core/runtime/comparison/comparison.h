#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/runtime/comparison/saved_tensors.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/judge/findings.h"
#include "core/runtime/run_spec.h"

namespace irscope {

struct ComparisonRequest {
  /// The run under test, and the reference.
  RunSpec a;
  RunSpec b;
  /// Those that are missing are generated from the seed.
  NamedTensors inputs;
  uint64_t seed = 0;
  /// Saved tensors to take as the reference, in place of run B.
  std::optional<SavedTensors> expected;
  /// Replaces the relative tolerance that each output's precision suggests. A node that is within
  /// it on the reference's operands is not at fault.
  std::optional<double> tolerance;
  /// 0 for one a core.
  int threads = 0;
  /// Run until one finds a mismatch. One that would repeat another's inputs is left out, and so are
  /// all but the first against saved tensors.
  std::vector<Trial> trials{Trial::Mixed};
  /// Without, tensors are only measured: no node is found at fault, and there are no local errors.
  bool judgesNodes = true;
  /// What the user says of `expected`.
  SavedFormat savedFormat;
  /// Tensors whose `channels` are wanted, besides the first that diverges.
  std::set<std::string> detailed;
  /// The first to be tried.
  SizeGuess sizeGuess = SizeGuess::Usual;
  /// Tensors of A that have proved to be something else than their seeming partners.
  std::set<std::string> lookalikes;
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

enum class PairedBy : uint8_t { Name, Lineage, Position, Structure };

/// "name", "lineage".
std::string_view nameOf(PairedBy by);

/// A node whose result is beyond what its own arithmetic allows.
struct Fault {
  enum class Kind : uint8_t {
    Engine,           ///< A's engine departs from the ops' definitions
    ReferenceEngine,  ///< B's does
    Meaning,          ///< both follow their models, which compute different things
    Saved,            ///< the saved tensor is not what A's ops make of the saved operands
  };

  Kind kind = Kind::Meaning;
  Excess excess;
  /// One of these is to blame. Never empty.
  std::vector<NodeName> suspects;
  /// The reference's ops on the way that the model has nothing like.
  std::vector<NodeName> missing;
  /// Those are all that differs: the suspects only show their lack.
  bool isOmission = false;
  /// The engine at fault is ONNX Runtime, or has handed it these ops.
  bool isOfOrt = false;
};

/// What is known of the ops that lead to a tensor from the compared ones before it.
struct Judgement {
  std::optional<Fault> fault;
  /// Why neither a fault nor its absence could be shown; else empty.
  std::string unjudged;
  /// The error that they add by themselves: that of their result, given the reference's operands.
  std::optional<ErrorMeasures> local;
  /// The first of them whose result was too large for its type.
  std::optional<NodeName> overflow;
  /// The magnitude at which a quantiser among them cuts off well below the reference's largest.
  std::optional<double> clipsAt;
  /// An infinity that only one side has ends here, and leaves wrong numbers behind.
  bool isHarmedByOverflow = false;
  /// The runs differ by no more than these ops may round in f32, so that no tolerance can ask for
  /// less.
  bool differsByOwnRounding = false;
};

/// One run of one block of an If, a Loop or a Scan.
struct BodyRun {
  NodeName owner;
  /// "else_branch", "body".
  std::string region;
  /// From 0. A branch has only that one.
  size_t iteration = 0;

  bool operator==(const BodyRun&) const = default;
};

/// One tensor that both runs computed.
struct TensorComparison : ErrorMeasures, Judgement {
  std::string name;
  /// The op that computes it, in the stage of run A.
  NodeId node = NodeId::None;
  std::string nodeName;
  std::string op;
  /// That op's, or where a conversion has lost that, the reference's.
  AuthorshipPtr authorship;
  /// What its local error is put down to: the one convolution or matrix product on the way to it,
  /// if there is one, and else the last op that does more than convert.
  NodeName layer;
  Shape shape;
  bool isOutput = false;
  /// Its place among the outputs.
  size_t outputIndex = 0;
  bool isWithinTolerance = true;
  /// False if it is at fault, or beyond tolerance where the verdict is no match.
  bool ok = true;
  /// Empty for a tensor without a channel axis.
  std::optional<int64_t> worstChannel;
  /// Why it is beyond tolerance, or a caveat such as "delegated to ONNX Runtime". May be empty.
  std::string note;
  /// The channels that are wrong throughout.
  std::vector<int64_t> badChannels;
  /// Along axis 1. See `ComparisonRequest::detailed`.
  std::vector<ErrorMeasures> channels;
  /// Both sides have elements so far below zero that they can only be a mask's.
  bool holdsMask = false;
  /// `relativeError` without those.
  double unmaskedError = 0;
  /// The nearest compared tensors that it is computed from, as indices into `Comparison::tensors`.
  std::vector<size_t> feeders;

  /// From the outermost; empty outside control flow. In a loop, the figures are those of the first
  /// iteration with a fault, else of the worst.
  std::vector<BodyRun> place;
  /// The relative error in each iteration of the innermost loop.
  std::vector<double> iterations;

  /// As each side computed it.
  DType dtype = DType::Unknown;
  DType referenceDtype = DType::Unknown;
  std::string referenceName;
  /// `None` against saved tensors.
  NodeId referenceNode = NodeId::None;
  PairedBy pairedBy = PairedBy::Name;
  /// What was done to make the two comparable: "NHWC, dequantised". Mostly empty.
  std::string reading;

  NodeName producer() const { return {node, nodeName, op, authorship}; }
  /// For a list of tensors.
  std::string label() const { return labelOf(name, authorship); }
};

enum class Verdict : uint8_t { Match, Imprecise, Inconclusive, Mismatch };

/// "match", "mismatch".
std::string_view nameOf(Verdict verdict);

/// What a verdict rests on.
enum class Grounds : uint8_t {
  None,
  Fault,            ///< of the first divergence
  NonFinite,        ///< on one side only, from the first divergence on
  UnpairedOutputs,  ///< see `Comparison::unpairedOutputs`
  Failure,          ///< see `Comparison::failures`
  Rounding,         ///< it enters at the first divergence
  Unjudged,         ///< an output is beyond tolerance from a node on that could not be judged
  NanOnBothSides,   ///< an output holds little else, in every trial
  DirectRun,        ///< the compiler, run as its users run it, does not bear the tensors out
  Cuts,             ///< see `Comparison::cuts`
};

/// The way of an error that no node is at fault for. All are indices into `Comparison::tensors`.
struct Amplification {
  size_t source = 0;
  size_t amplifier = 0;
  /// The amplifier's relative error over that of its operands, or over its own if that is larger.
  double gain = 1;
  /// See `leadingOutput`.
  size_t output = 0;
  /// From the source to the amplifier.
  std::vector<size_t> path;
};

/// A trial that did not run to its end.
struct Failure {
  enum class Side : uint8_t { A, Reference, Both };

  Trial trial = Trial::Mixed;
  Side side = Side::A;
  std::string message;
  /// The first op before it whose size depends on data, and that found nothing.
  std::optional<NodeName> foundNothing;
};

struct UnpairedOutput {
  std::string name;
  NodeName node;
  bool isOfReference = false;
};

/// How far the outputs of a direct run (see `OutsideCompiler`) are from the reference's. The
/// figures are of the worst.
struct DirectOutcome {
  std::string output;
  double relativeError = 0;
  double maxAbs = 0;
  bool isWithinTolerance = true;
  /// False if two runs of the reference differ too, so that the figures show nothing.
  bool isRepeatable = true;
  /// Why it did not run; it is then beyond tolerance.
  std::string failure;
};

/// How a vendor's engine was searched for the first bad tensor, by cutting the model after it.
struct CutSearch {
  std::string engineVersion;
  /// What the engine computes f32 ops in, which the tolerance allows for.
  DType arithmetic = DType::F32;
  int compilations = 1;
  /// An index into `Comparison::tensors`: the first output that is beyond tolerance.
  std::optional<size_t> output;
  /// The op of the first divergence by itself, on the reference's operands.
  std::optional<TensorComparison> alone;
  /// That op neither reads nor writes floats.
  bool isOfIntegers = false;
  /// Why the search stopped short; else empty.
  std::string obstacle;
};

struct Comparison {
  Verdict verdict = Verdict::Match;
  Grounds grounds = Grounds::None;
  /// In A's order of execution.
  std::vector<TensorComparison> tensors;
  /// An index into `tensors`: the one that `grounds` speaks of, if any.
  std::optional<size_t> firstDivergence;
  /// For an output beyond tolerance that has no fault before it.
  std::optional<Amplification> amplification;
  std::vector<ConstantDifference> constants;
  std::vector<UnpairedOutput> unpairedOutputs;
  std::vector<Failure> failures;
  /// What the verdict does not cover, a sentence each.
  std::vector<std::string> unchecked;
  /// What other trials showed that does not decide the verdict, a sentence each.
  std::vector<std::string> asides;

  /// Tensors of A's stage that exist only inside a fused kernel.
  std::vector<std::string> fusedAway;
  /// Tensors that only one run has: first A's, then the reference's.
  std::vector<std::string> unpaired;
  size_t unpairedOfA = 0;
  /// Op types that ONNX Runtime ran for one of our engines.
  std::vector<std::string> delegated;
  /// Set if ONNX Runtime ran a side, or is at fault.
  std::string ortVersion;
  /// The sizes that generated inputs have where the model leaves them open, by symbol.
  std::map<std::string, int64_t> assumedDims;
  std::vector<std::string> generatedInputs;

  /// The one that `tensors` is of: that which decided the verdict, else the first.
  Trial trial = Trial::Mixed;
  /// How many were run.
  size_t trialCount = 1;
  /// What gave `assumedDims`.
  SizeGuess sizeGuess = SizeGuess::Usual;

  /// For two stages of another's compiler, in `trial`.
  std::optional<DirectOutcome> direct;

  /// Against a vendor's engine, where `tensors` has only the outputs and the cuts.
  std::optional<CutSearch> cuts;

  bool matches() const { return verdict == Verdict::Match; }
};

/// Runs both and compares every tensor that they share. Throws an `Error` if no trial runs.
Comparison compareRuns(const ComparisonRequest& request,
                       const Progress& progress = Progress::none());

/// The request for just the trial that a comparison reports.
ComparisonRequest narrowed(ComparisonRequest request, const Comparison& comparison);

/// Indices of the tensors that have an error, worst first: by local error where it is known.
std::vector<size_t> rankByError(const Comparison& comparison);

struct TensorPair {
  Tensor a;
  Tensor b;
};

/// Computes one tensor of a request's first trial again, to look at it: a comparison keeps none.
/// Of an unpaired tensor, one half is empty.
TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const std::vector<BodyRun>& place = {},
                         const Progress& progress = Progress::none());

}  // namespace irscope
