#include "core/runtime/diagnosis/precision_fix.h"

#include <algorithm>

#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/traits.h"
#include "core/runtime/comparison/layers.h"
#include "core/runtime/diagnosis/non_finite.h"

namespace irscope {
namespace {

using Names = std::set<std::string>;

/// The lowered model may take its floats in another type.
NamedTensors inputsInTypesOf(const Module& module, NamedTensors inputs) {
  for (const NodeId id : module.entry()->body().arguments) {
    const auto given = inputs.find(module.name({id, 0}));
    const DType dtype = typeOfInput(module.node(id)).dtype;
    if (given != inputs.end() && isFloat(dtype)) given->second = given->second.castTo(dtype);
  }
  return inputs;
}

/// What a comparison of a lowered model with its f32 form suggests keeping, by the f32 one's names.
class Advice {
 public:
  Advice(const Comparison& comparison, const Layers& plain, bool isPlainA)
      : comparison_(comparison), plain_(plain), isPlainA_(isPlainA) {}

  /// A value that f16 cannot hold has to be made and read in f32. A mask's is left to become
  /// infinite, unless that is what does the harm.
  Names needed() const {
    const auto& tensors = comparison_.tensors;
    const bool maskHarms = comparison_.grounds == Grounds::NonFinite &&
                           tensors[*comparison_.firstDivergence].holdsMask;
    Names nodes;
    for (const TensorComparison& tensor : tensors) {
      const DType narrow = isPlainA_ ? tensor.referenceDtype : tensor.dtype;
      const bool isBeyond = isPlainA_ ? tensor.referenceInfinities > tensor.infinities
                                      : tensor.referenceMagnitude >= kBeyondHalf;
      const bool matters = tensor.holdsMask ? maskHarms : narrow == DType::F16;
      const Value value = valueOf(tensor);
      if (!(isBeyond || tensor.holdsMask) || !matters || !value) continue;
      nodes.insert(plain_.module().producer(value).name);
      for (const Node* reader : plain_.readers(value)) {
        if (!hasTrait(*reader, Trait::ReadsOnlySizes)) nodes.insert(reader->name);
      }
    }
    return nodes;
  }

  /// The nodes from where the error enters to its amplifier. If those are kept already, the nearest
  /// above them that are not: a NaN can come from a divisor that underflowed further up.
  Names guessed(const Names& kept) const {
    std::vector<size_t> rows{comparison_.firstDivergence.value()};
    if (comparison_.amplification) rows = comparison_.amplification->path;
    std::vector<Value> open;
    open.reserve(rows.size());
    for (const size_t row : rows) open.push_back(valueOf(comparison_.tensors[row]));
    Names nodes;
    for (std::set<NodeId> seen; nodes.empty() && !open.empty();) {
      for (const Value value : std::exchange(open, {})) {
        if (!value || !seen.insert(value.node).second) continue;
        const Node& node = plain_.module().producer(value);
        if (!node.isOp()) continue;
        if (!kept.contains(node.name)) nodes.insert(node.name);
        std::ranges::copy(plain_.activationsOf(node), std::back_inserter(open));
      }
    }
    return nodes;
  }

 private:
  Value valueOf(const TensorComparison& tensor) const {
    return plain_.find(isPlainA_ ? tensor.name : tensor.referenceName);
  }

  const Comparison& comparison_;
  const Layers& plain_;
  bool isPlainA_;
};

/// Looks for the nodes to keep, by running the lowered model against its own f32 form.
class FixSearch {
 public:
  FixSearch(ComparisonRequest request, TimelinePtr lowered, const Progress& progress)
      : request_(std::move(request)),
        lowered_(std::move(lowered)),
        progress_(progress),
        before_(lowered_->findStage("mixed-precision") - 1),
        plain_(lowered_->stage(before_, progress)->module),
        layers_(*plain_),
        // Each try lowers and packs all weights again.
        triesLeft_(std::clamp<int64_t>((int64_t{2} << 30) / (weightBytesOf(*plain_) + 1), 6, 60)) {}

  /// `seen` is what the comparison so far asks for, and `shown` the f32 model that it was of.
  PrecisionFix run(const Names& seen, const Names& firstGuesses, const Layers& shown) {
    Names needed = seen;
    Names guesses = needed.empty() ? firstGuesses : Names{};
    const auto all = [&] {
      Names both = needed;
      both.insert(guesses.begin(), guesses.end());
      return both;
    };
    Comparison outcome = tryKeeping(all());
    std::shared_ptr<const PrecisionFix> ofOverflow;
    for (int round = 1; outcome.firstDivergence && triesLeft_ > 0; ++round) {
      if (!ofOverflow && !seen.empty() && outcome.grounds == Grounds::Rounding)
        ofOverflow = std::make_shared<PrecisionFix>(describeFix(all(), outcome, shown));
      const Advice advice(outcome, layers_, false);
      const size_t before = all().size();
      needed.merge(advice.needed());
      if (all().size() == before) guesses.merge(widened(advice.guessed(all()), round));
      if (all().size() == before) break;
      outcome = tryKeeping(all());
    }
    // Where there is time to try each, only what cannot be left out stays.
    for (const std::string& guess : Names(std::ssize(guesses) <= triesLeft_ ? guesses : Names{})) {
      if (outcome.firstDivergence) break;
      guesses.erase(guess);
      Comparison without = tryKeeping(all());
      if (without.firstDivergence) guesses.insert(guess);
      if (!without.firstDivergence) outcome = std::move(without);
    }
    PrecisionFix fix = describeFix(all(), outcome, shown);
    if (ofOverflow && ofOverflow->nodes.size() < fix.nodes.size()) fix.ofOverflow = ofOverflow;
    return fix;
  }

 private:
  /// A model repeats its layers, so after a few rounds all nodes of a guilty op are kept at once.
  Names widened(Names nodes, int round) const {
    constexpr int kPatientRounds = 4;
    if (round < kPatientRounds && triesLeft_ > 2 * kPatientRounds) return nodes;
    Names ops;
    for (const Step& step : layers_.schedule().steps) {
      if (nodes.contains(step.node->name)) ops.insert(step.node->op);
    }
    for (const Step& step : layers_.schedule().steps) {
      if (ops.contains(step.node->op)) nodes.insert(step.node->name);
    }
    return nodes;
  }

  Comparison tryKeeping(const Names& nodes) {
    --triesLeft_;
    const std::string activity = cat("trying ", counted(std::ssize(nodes), "node"), " in fp32");
    const Progress within(progress_, [&](double fraction, std::string_view) {
      progress_.report(fraction, activity);
    });
    PipelineOptions options = lowered_->options();
    options.keptInF32.insert(nodes.begin(), nodes.end());
    const TimelinePtr timeline = lowered_->withOptions(options);
    ComparisonRequest request = request_;
    request.a = {timeline, before_ + 1, request_.a.engine};
    request.b = {timeline, before_, request_.a.engine};
    request.expected.reset();
    request.judgesNodes = false;
    return compareRuns(request, within);
  }

  PrecisionFix describeFix(Names kept, const Comparison& outcome, const Layers& shown) const {
    PrecisionFix fix{.timeline = lowered_,
                     .isFinite = outcome.grounds != Grounds::NonFinite,
                     .isVerified = outcome.matches()};
    for (const TensorComparison& tensor : outcome.tensors) {
      if (tensor.isOutput) fix.relativeError = std::max(fix.relativeError, tensor.unmaskedError);
    }
    for (const Layers* layers : {&shown, &layers_}) {
      for (const Step& step : layers->schedule().steps) {
        if (kept.erase(step.node->name) == 0) continue;
        fix.nodes.push_back(step.node->name);
        fix.ops.push_back(step.node->op);
      }
    }
    return fix;
  }

  ComparisonRequest request_;
  TimelinePtr lowered_;
  const Progress& progress_;
  /// The last stage in f32.
  size_t before_;
  ModulePtr plain_;
  Layers layers_;
  int64_t triesLeft_;
};

/// The narrow type that one side computes in where the other has f32.
DType loweredType(const Comparison& comparison, bool ofA) {
  for (const TensorComparison& tensor : comparison.tensors) {
    const DType own = ofA ? tensor.dtype : tensor.referenceDtype;
    const DType other = ofA ? tensor.referenceDtype : tensor.dtype;
    if ((own == DType::F16 || own == DType::BF16) && other == DType::F32) return own;
  }
  return DType::Unknown;
}

}  // namespace

std::optional<PrecisionFix> findPrecisionFix(const ComparisonRequest& request,
                                             const Comparison& comparison,
                                             const Progress& progress) {
  if (comparison.grounds != Grounds::NonFinite && comparison.grounds != Grounds::Rounding)
    return std::nullopt;
  const auto lowers = [](const RunSpec& run) {
    return run.timeline && run.timeline->options().precision != DType::F32;
  };
  const bool isOurs = lowers(request.a) || loweredType(comparison, true) != DType::Unknown;
  const RunSpec& broken = isOurs ? request.a : request.b;
  const RunSpec& sound = isOurs ? request.b : request.a;

  TimelinePtr lowered = broken.timeline;
  if (!lowers(broken)) {
    // Another tool has lowered it, so ours shows on the f32 model what that tool should keep.
    if (!sound.timeline || !sound.timeline->can(Can::Edit) ||
        loweredType(comparison, isOurs) == DType::Unknown)
      return std::nullopt;
    PipelineOptions options = sound.timeline->options();
    options.precision = loweredType(comparison, isOurs);
    lowered = sound.timeline->withOptions(options);
  }
  if (std::ranges::count(lowered->headers(), "mixed-precision", &StageHeader::name) == 0) {
    return std::nullopt;
  }
  try {
    const ModulePtr plain =
        sound.timeline ? moduleOf(sound, progress) : moduleOf({lowered}, progress);
    const Layers shown(*plain);
    const Advice advice(comparison, shown, !isOurs);
    ComparisonRequest asked = request;
    asked.sizeGuess = comparison.sizeGuess;
    // A cure has to hold in the trial that showed the harm, and in the ordinary one.
    asked.trials = {comparison.trial, request.trials.front()};
    if (!lowers(broken) && isOurs) asked.inputs = inputsInTypesOf(*plain, request.inputs);
    PrecisionFix fix =
        FixSearch(asked, lowered, progress).run(advice.needed(), advice.guessed({}), shown);
    fix.isOfStandIn = !lowers(broken);
    if (fix.isVerified && fix.nodes.empty()) return std::nullopt;  // Lowering is not the cause.
    return fix;
  } catch (const Error&) {
    return std::nullopt;  // The comparison stands without a fix.
  }
}

}  // namespace irscope
