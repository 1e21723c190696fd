#include "core/runtime/diagnosis/overflow.h"

#include <algorithm>
#include <array>

#include "core/compiler/support/error.h"
#include "core/runtime/comparison/layers.h"

namespace irscope {
namespace {

/// Anything from here on rounds to infinity.
constexpr double kBeyondHalf = kLargestHalf + 16;

bool isNarrow(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }

/// Looks for the nodes to keep, by running the lowered model against its own f32 form.
class FixSearch {
 public:
  FixSearch(ComparisonRequest request, TimelinePtr lowered, const Progress& progress)
      : request_(std::move(request)),
        lowered_(std::move(lowered)),
        progress_(progress),
        before_(lowered_->findStage("mixed-precision") - 1),
        plain_(lowered_->stage(before_, progress)->module),
        layers_(*plain_) {}

  PrecisionFix run() {
    constexpr int kMostRounds = 40;
    Outcome outcome = tryKeeping({});
    for (int round = 0; outcome.culprit && round < kMostRounds; ++round) {
      if (!addNeeded(outcome.comparison) && !addGuess(outcome)) break;
      outcome = tryKeeping(kept_);
    }
    PrecisionFix fix{.timeline = lowered_, .isVerified = !outcome.culprit};
    if (!fix.isVerified) return fix;
    for (const std::string& guess : guesses_) {
      std::set<std::string> fewer = kept_;
      fewer.erase(guess);
      if (Outcome without = tryKeeping(fewer); !without.culprit) {
        kept_ = std::move(fewer);
        outcome = std::move(without);
      }
    }
    fix.matches = outcome.matches;
    for (const Step& step : layers_.schedule().steps) {
      if (kept_.erase(step.node->name) > 0) fix.nodes.push_back(step.node->name);
    }
    return fix;
  }

 private:
  struct Outcome {
    /// Of the first trial with a culprit.
    Comparison comparison;
    std::optional<size_t> culprit;
    bool matches = true;
  };

  Outcome tryKeeping(const std::set<std::string>& nodes) const {
    PipelineOptions options = lowered_->options();
    options.keptInF32.insert(nodes.begin(), nodes.end());
    const TimelinePtr timeline = lowered_->withOptions(options);
    ComparisonRequest request{.a = {timeline, before_ + 1, request_.a.engine},
                              .b = {timeline, before_, request_.a.engine},
                              .inputs = request_.inputs,
                              .seed = request_.seed,
                              .tolerance = request_.tolerance,
                              .threads = request_.threads};
    Outcome outcome;
    for (const Trial trial : request_.trials) {
      request.trials = {trial};
      outcome.comparison = compareRuns(request, progress_);
      const auto found = firstNonFinite(outcome.comparison);
      if (found && found->side == NonFinite::Side::A) outcome.culprit = found->tensor;
      if (trial == request_.trials.front()) outcome.matches = !outcome.comparison.firstDivergence;
      if (outcome.culprit || !outcome.comparison.hasGeneratedInputs) break;
    }
    return outcome;
  }

  /// A value that f16 cannot hold has to be made and read in f32, so these need no trying.
  bool addNeeded(const Comparison& comparison) {
    const size_t before = kept_.size();
    for (const TensorComparison& tensor : comparison.tensors) {
      const bool overflows = tensor.dtype == DType::F16 && tensor.clashes > 0 &&
                             tensor.referenceMagnitude >= kBeyondHalf;
      const Value value = layers_.find(tensor.referenceName);
      if (!overflows || !value) continue;
      kept_.insert(plain_->producer(value).name);
      for (const Node* reader : layers_.readers(value)) {
        if (!reader->is("Shape") && !reader->is("Size")) kept_.insert(reader->name);
      }
    }
    return kept_.size() > before;
  }

  /// The culprit, or else the nearest nodes above it that are still lowered: a NaN can come from a
  /// divisor that underflowed further up.
  bool addGuess(const Outcome& outcome) {
    const Value start = layers_.find(outcome.comparison.tensors[*outcome.culprit].referenceName);
    if (!start) return false;
    const size_t before = kept_.size();
    std::set<NodeId> seen;
    for (std::vector<Value> open{start}; !open.empty();) {
      const Node& node = plain_->producer(open.back());
      open.pop_back();
      if (!node.isOp() || !seen.insert(node.id).second) continue;
      if (kept_.insert(node.name).second) {
        guesses_.push_back(node.name);
      } else {
        std::ranges::copy(layers_.activationsOf(node), std::back_inserter(open));
      }
    }
    return kept_.size() > before;
  }

  ComparisonRequest request_;
  TimelinePtr lowered_;
  const Progress& progress_;
  /// The last stage in f32.
  size_t before_;
  ModulePtr plain_;
  Layers layers_;
  std::set<std::string> kept_;
  std::vector<std::string> guesses_;
};

}  // namespace

std::string_view nameOf(NonFinite::Kind kind) {
  return std::array{"overflow", "inf", "nan"}.at(static_cast<size_t>(kind));
}

std::string_view nameOf(NonFinite::Side side) {
  return std::array{"model", "reference", "both"}.at(static_cast<size_t>(side));
}

std::optional<NonFinite> firstNonFinite(const Comparison& comparison) {
  using enum NonFinite::Kind;
  const std::vector<TensorComparison>& tensors = comparison.tensors;
  const auto clash = std::ranges::find_if(tensors, [](const auto& t) { return t.clashes > 0; });
  if (clash == tensors.end()) {
    const auto nan = std::ranges::find_if(tensors, [](const auto& t) { return t.nans > 0; });
    if (nan == tensors.end()) return std::nullopt;
    return NonFinite{static_cast<size_t>(nan - tensors.begin()), Nan, NonFinite::Side::Both};
  }
  const int64_t moreNans = clash->nans - clash->referenceNans;
  const int64_t moreInfinities = clash->infinities - clash->referenceInfinities;
  const bool isOurs =
      moreNans + moreInfinities > 0 || (moreNans + moreInfinities == 0 && moreNans >= 0);
  NonFinite found{.tensor = static_cast<size_t>(clash - tensors.begin()),
                  .side = isOurs ? NonFinite::Side::A : NonFinite::Side::Reference};
  if (isOurs ? moreInfinities > 0 : moreInfinities < 0) {
    found.kind =
        (isOurs ? clash->dtype : clash->referenceDtype) == DType::F16 ? Overflow : Infinity;
  }
  return found;
}

std::optional<size_t> firstBeyondHalf(const Comparison& comparison) {
  const auto found = std::ranges::find_if(comparison.tensors, [](const TensorComparison& tensor) {
    return tensor.dtype == DType::F32 && tensor.referenceMagnitude >= kBeyondHalf;
  });
  if (found == comparison.tensors.end()) return std::nullopt;
  return found - comparison.tensors.begin();
}

std::optional<PrecisionFix> findPrecisionFix(const ComparisonRequest& request,
                                             const Comparison& comparison,
                                             const Progress& progress) {
  const auto found = firstNonFinite(comparison);
  if (!found || found->side == NonFinite::Side::Both) return std::nullopt;
  const TensorComparison& tensor = comparison.tensors[found->tensor];
  const bool isOurs = found->side == NonFinite::Side::A;
  const TimelinePtr broken = isOurs ? request.a.timeline : request.b.timeline;
  const TimelinePtr sound = isOurs ? request.b.timeline : request.a.timeline;

  TimelinePtr lowered = broken;
  if (!broken || !isNarrow(broken->options().precision)) {
    // Another tool has lowered it, so ours shows on the f32 model what that tool should keep.
    const DType narrow = isOurs ? tensor.dtype : tensor.referenceDtype;
    if (!sound || !isNarrow(narrow) ||
        (isOurs ? tensor.referenceDtype : tensor.dtype) != DType::F32) {
      return std::nullopt;
    }
    PipelineOptions options = sound->options();
    options.precision = narrow;
    lowered = sound->withOptions(options);
  }
  if (std::ranges::count(lowered->headers(), "mixed-precision", &StageHeader::name) == 0) {
    return std::nullopt;
  }
  try {
    PrecisionFix fix = FixSearch(request, lowered, progress).run();
    if (fix.isVerified && fix.nodes.empty()) return std::nullopt;  // Lowering is not the cause.
    return fix;
  } catch (const Error&) {
    return std::nullopt;  // The comparison stands without a fix.
  }
}

}  // namespace irscope
