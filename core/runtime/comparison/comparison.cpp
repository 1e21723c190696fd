#include "core/runtime/comparison/comparison.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/ops/family.h"
#include "core/compiler/support/error.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/judge.h"
#include "core/runtime/comparison/ties.h"
#include "core/runtime/diagnosis/reruns.h"

namespace irscope {
namespace {

/// Each rerun compiles a kernel.
constexpr size_t kMostSuspects = 300;
/// A relative error that some tens of roundings in f32 can add up to.
constexpr double kRoundingError = 2e-6;

std::vector<std::string> fusedAwayIn(const TensorStream& side) {
  std::vector<std::string> names;
  for (const Step& step : side.schedule().steps) {
    for (const Node* op : step.ops) {
      for (const Value value : valuesDefinedBy(*op)) {
        if (!side.has(side.module().name(value))) names.push_back(side.module().name(value));
      }
    }
  }
  return names;
}

void listUnpaired(const PairedRuns& runs, Comparison& comparison) {
  std::set<std::string> accounted(comparison.fusedAway.begin(), comparison.fusedAway.end());
  for (const TensorComparison& tensor : comparison.tensors) accounted.insert(tensor.name);
  for (const Pair& pair : runs.pairs()) {
    if (!accounted.contains(pair.name)) continue;
    accounted.insert({pair.a.tensor, pair.b.tensor});
    if (pair.b.node == nullptr || pair.b.node->results.size() != 1) continue;
    accounted.insert(pair.b.node->results[0].name);
  }
  const auto add = [&](const std::string& name) {
    if (!runs.inputs().tensors.contains(name) && accounted.insert(name).second) {
      comparison.unpaired.push_back(name);
    }
  };
  std::ranges::for_each(runs.a().names(), add);
  comparison.unpairedOfA = comparison.unpaired.size();
  if (runs.b() != nullptr) {
    std::ranges::for_each(runs.b()->names(), add);
    return;
  }
  for (const auto& [name, saved] : *runs.request().expected) add(name);
}

void noteDelegation(const PairedRuns& runs, Comparison& comparison) {
  std::set<NodeId> nodes;
  for (const Node* node : runs.a().engine().delegated()) nodes.insert(node->id);
  const bool isAgainstOrt = runs.b() != nullptr && runs.request().b.engine == EngineKind::Ort;
  for (TensorComparison& tensor : comparison.tensors) {
    if (!tensor.note.empty() || !nodes.contains(tensor.node)) continue;
    tensor.note = isAgainstOrt ? "delegated to ONNX Runtime, so not independently checked"
                               : "delegated to ONNX Runtime";
  }
  std::set<std::string> types;
  for (const TensorStream* side : {&runs.a(), runs.b()}) {
    if (side == nullptr) continue;
    for (const std::string& type : delegatedOpTypes(side->engine())) types.insert(type);
  }
  comparison.delegated.assign(types.begin(), types.end());
}

class Comparer {
 public:
  Comparer(const ComparisonRequest& request, const Progress& progress)
      : request_(request), runs_(request, progress), judge_(runs_), reruns_(runs_) {
    lastNeededBy_.resize(runs_.pairs().size());
    std::vector<size_t> lastUse(runs_.pairs().size());
    std::iota(lastUse.begin(), lastUse.end(), 0);
    for (size_t pair = 0; pair < lastUse.size(); ++pair) {
      for (const size_t feeder :
           feeders_.emplace_back(reruns_.pairsFeeding(reruns_.sliceFor(pair)))) {
        lastUse[feeder] = std::max(lastUse[feeder], pair);
      }
    }
    for (size_t pair = 0; pair < lastUse.size(); ++pair) {
      lastNeededBy_[lastUse[pair]].push_back(pair);
    }
  }

  Comparison run() {
    Comparison shown = *runTrial(request_.trials.at(0), false);
    if (shown.tensors.empty()) {
      fail("the model and the reference have no tensor of the same name; the model's outputs are ",
           join(runs_.a().schedule().outputs, ", ",
                [](const NamedValue& output) { return cat('\'', output.name, '\''); }));
    }
    judge_.keepScales();
    const bool varies = runs_.inputs().hasGeneratedFloats && !request_.expected;
    size_t count = 1;
    for (; varies && count < request_.trials.size() && !shown.firstDivergence; ++count) {
      try {
        if (auto failed = runTrial(request_.trials[count], true)) shown = std::move(*failed);
      } catch (const Error& error) {
        setAside(request_.trials[count], cat("a run failed: ", error.what()));
      }
    }
    shown.trialCount = count;
    shown.sizeGuess = request_.sizeGuess;
    shown.setAside = setAside_;
    shown.assumedDims = runs_.inputs().assumedDims;
    shown.hasGeneratedInputs = runs_.inputs().hasGenerated;
    shown.fusedAway = fusedAwayIn(runs_.a());
    listUnpaired(runs_, shown);
    noteDelegation(runs_, shown);
    return shown;
  }

 private:
  /// How a pair has come out in the trial under way.
  struct Standing {
    bool differs = true;
    bool isBeyondRounding = true;
    bool isWrong = false;
    bool followsTie = false;
  };

  /// A later trial has a result only if it finds a mismatch.
  std::optional<Comparison> runTrial(Trial trial, bool isLater) {
    std::vector<size_t> all(runs_.pairs().size());
    std::iota(all.begin(), all.end(), 0);
    runs_.start(trial, all);
    standings_.assign(all.size(), {});
    Comparison result{.trial = trial};

    for (const size_t pair : all) {
      const bool isOnProbation = isLater && !result.firstDivergence;

      const Capture capture = runs_.take(pair);
      if (capture.tensors.a) {
        TensorComparison& tensor = result.tensors.emplace_back(judge_.compare(pair, capture));
        const bool mayBeTied = isNearTie(pair, capture, tensor);
        if (mayBeTied || (isOnProbation ? !tensor.ok : isSuspect(pair, capture, tensor))) {
          tensor.local = localError(pair, capture, tensor);
        }
        settle(pair, capture, tensor, mayBeTied);
        if (isOnProbation && !isFairTest(trial, tensor)) return std::nullopt;
        const bool isFirst = !tensor.ok && !result.firstDivergence;
        if (isFirst) result.firstDivergence = result.tensors.size() - 1;

        if (isFirst || request_.detailed.contains(tensor.name)) {
          tensor.channels = measureChannels(capture.tensors.a, capture.tensors.b, 1);
        }
      }

      reruns_.remember(pair, capture);
      for (const size_t done : lastNeededBy_[pair]) reruns_.forget(done);
    }
    if (isLater && !result.firstDivergence) return std::nullopt;

    return result;
  }

  bool anyFeeder(size_t pair, bool Standing::* property) const {
    return std::ranges::any_of(feeders_[pair],
                               [&](size_t feeder) { return standings_[feeder].*property; });
  }

  /// Whether a mismatch is at or after a choice or a pole where rounding alone may have parted the
  /// runs. In less than f32, that is what the user is looking for.
  bool isNearTie(size_t pair, const Capture& capture, const TensorComparison& tensor) const {
    if (tensor.ok || anyFeeder(pair, &Standing::isWrong)) return false;
    if (anyFeeder(pair, &Standing::followsTie)) return true;
    const Node& op = *runs_.pairs()[pair].a.node;
    const bool isAtPole =
        hasPole(op) && tensor.clashes == 0 && !anyFeeder(pair, &Standing::isBeyondRounding);
    return judge_.precisionOf(pair, capture) <= Precision::Single && (mayTie(op) || isAtPole);
  }

  /// From a tie on, a node is judged on the reference's operands alone.
  void settle(size_t pair, const Capture& capture, TensorComparison& tensor, bool mayBeTied) {
    const bool wasTied = anyFeeder(pair, &Standing::followsTie);
    const Node& op = *runs_.pairs()[pair].a.node;
    const bool isDraw = !tensor.ok && isRandom(op) &&
                        (wasTied || capture.tensors.a.shape() == capture.tensors.b.shape());
    const bool isExcused = isDraw || (mayBeTied && tensor.local && tensor.local->ok);
    if (isExcused) {
      tensor.ok = true;
      tensor.note = hasPole(op) ? kPoleNote : kTieNote;
      if (wasTied) tensor.note = kAfterTieNote;
      if (isDraw) {
        tensor.note = kRandomNote;
        tensor.local.reset();
      }
      tensor.badChannels.clear();
    }
    standings_[pair] = {.differs = tensor.maxAbs != 0 || capture.dtype != capture.referenceDtype,
                        .isBeyondRounding = tensor.severity() > kRoundingError,
                        .isWrong = !tensor.ok,
                        .followsTie = wasTied || isExcused};
  }

  /// Inputs of one sign, or of zeros, may lie outside what a model is defined on, or make ties
  /// that rounding then breaks. Neither is a fault of either run.
  bool isFairTest(Trial trial, const TensorComparison& tensor) {
    if (tensor.nans > 0 && tensor.referenceNans > 0) {
      setAside(trial, cat("both runs have NaN in '", tensor.name, '\''));
      return false;
    }
    if (!tensor.ok && tensor.local && tensor.local->ok) {
      setAside(trial, cat('\'', tensor.name, "' magnifies differences that are within tolerance"));
      return false;
    }
    return true;
  }

  void setAside(Trial trial, const std::string& reason) {
    setAside_.push_back(
        cat("The ", nameOf(trial), " trial was not followed to its end: ", reason, '.'));
  }

  bool isSuspect(size_t pair, const Capture& capture, const TensorComparison& tensor) {
    if (request_.localErrors != LocalErrors::Suspects) {
      return request_.localErrors == LocalErrors::All;
    }
    const bool isCoarse = judge_.precisionOf(pair, capture) > Precision::Single;
    if (!tensor.ok) return mismatches_++ < kMostSuspects;
    return isCoarse && tensor.maxAbs > 0 && coarse_++ < kMostSuspects;
  }

  /// Empty where the reference's operands do not suit A's node.
  std::optional<LocalError> localError(size_t pair, const Capture& capture,
                                       const TensorComparison& whole) const {
    if (!capture.fault.empty()) return std::nullopt;
    if (!anyFeeder(pair, &Standing::differs)) return {{whole, whole.ok}};
    try {
      const Slice slice = reruns_.sliceFor(pair);
      const TensorComparison rerun = compareTensors(reruns_.run(pair, slice), capture.tensors.b,
                                                    judge_.toleranceOf(pair, capture));
      return {{rerun, rerun.ok}};
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const ComparisonRequest& request_;
  PairedRuns runs_;
  Judge judge_;
  Reruns reruns_;
  /// For each pair, those whose reference no later rerun needs.
  std::vector<std::vector<size_t>> lastNeededBy_;
  /// For each pair, the nearest pairs that it is computed from.
  std::vector<std::vector<size_t>> feeders_;
  std::vector<Standing> standings_;
  /// How many suspects of each sort there have been.
  size_t mismatches_ = 0;
  size_t coarse_ = 0;

  std::vector<std::string> setAside_;
};

}  // namespace

Comparison compareRuns(const ComparisonRequest& request, const Progress& progress) {
  ComparisonRequest attempt = request;
  return withSizesThatRun(request.sizeGuess, [&](SizeGuess guess) {
    attempt.sizeGuess = guess;
    return Comparer(attempt, progress).run();
  });
}

ComparisonRequest narrowed(ComparisonRequest request, const Comparison& comparison) {
  request.trials = {comparison.trial};
  request.sizeGuess = comparison.sizeGuess;
  request.localErrors = LocalErrors::None;
  return request;
}

std::vector<size_t> rankByError(const Comparison& comparison) {
  const auto errorOf = [&](size_t index) {
    const TensorComparison& tensor = comparison.tensors[index];
    return std::pair(tensor.local ? tensor.local->severity() : 0, tensor.severity());
  };
  std::vector<size_t> order;
  for (size_t index = 0; index < comparison.tensors.size(); ++index) {
    if (errorOf(index) > std::pair(0.0, 0.0)) order.push_back(index);
  }
  std::ranges::stable_sort(order, std::greater(), errorOf);
  return order;
}

TensorPair captureTensor(const ComparisonRequest& request, const std::string& name,
                         const Progress& progress) {
  PairedRuns runs(request, progress);
  TensorPair tensors;
  if (const auto pair = runs.findPair(name)) {
    runs.start(request.trials.at(0), {*pair});
    tensors = runs.take(*pair).tensors;
  } else {
    tensors = runs.captureUnpaired(request.trials.at(0), name);
  }
  if (!tensors.a && !tensors.b) fail('\'', name, "' is not a tensor of numbers");
  return tensors;
}

}  // namespace irscope
