#include "core/runtime/comparison/comparison.h"

#include <algorithm>

#include "core/platform/memory.h"
#include "core/runtime/comparison/comparer.h"
#include "core/runtime/comparison/difference.h"
#include "core/runtime/comparison/unchecked.h"
#include "core/runtime/comparison/verdict.h"
#include "core/runtime/ort/worker.h"

namespace irscope {
namespace {

/// Inputs of one sign, of zeros or of great size can show a fault, but they are far from what a
/// model is meant for, so the imprecision that they bring out says little.
bool isTypical(Trial trial) {
  return trial == Trial::Mixed || trial == Trial::Masked || trial == Trial::Far;
}

bool showsNothing(const Comparison& trial) {
  return std::ranges::any_of(trial.tensors, [](const TensorComparison& tensor) {
    return tensor.isOutput && isMostlyNan(tensor);
  });
}

/// Runs the trials of a request, and weighs what they show.
class Trials {
 public:
  Trials(const ComparisonRequest& request, const Progress& progress)
      : request_(request),
        progress_(progress),
        within_(progress,
                [this](double fraction, std::string_view activity) { report(fraction, activity); }),
        comparer_(request, coverage_, within_) {
    const PairedRuns& runs = comparer_.runs();
    if (runs.pairs().empty()) {
      fail("the model and the reference have no tensor of the same name; the model's outputs are ",
           join(runs.a().schedule().outputs, ", ",
                [](const NamedValue& output) { return cat('\'', output.name, '\''); }));
    }
    coverage_.expect(runs.a().module(), request.judgesNodes);
    if (runs.b() != nullptr) coverage_.expect(runs.b()->module(), false);
  }

  bool crossesFormats() const { return comparer_.runs().crossesFormats(); }

  Comparison run() {
    for (const Trial trial : request_.trials) {
      if (shown_ && shown_->verdict == Verdict::Mismatch) break;
      if (!tried_.empty() && request_.expected) break;
      if (!tried_.empty() && trial == Trial::Wide && !coverage_.wantsWiderInputs()) continue;
      ModelInputs inputs = comparer_.runs().inputsFor(trial);
      if (std::ranges::count(tried_, inputs.tensors) == 0) runTrial(trial, std::move(inputs));
    }
    if (!shown_) fail(failures_.front().message);
    return finish(std::move(*shown_));
  }

 private:
  void report(double fraction, std::string_view activity) const {
    progress_.report(fraction,
                     tried_.size() > 1 ? cat(nameOf(current_), " trial: ", activity) : activity);
  }

  void runTrial(Trial trial, ModelInputs given) {
    current_ = trial;
    tried_.push_back(given.tensors);
    TrialOutcome outcome = comparer_.run(std::move(given));
    const ModelInputs& inputs = comparer_.runs().inputs();
    Comparison result{.tensors = std::move(outcome.tensors), .trial = trial};
    conclude(result);
    if (outcome.failure) {
      if (tried_.size() == 1 && result.grounds != Grounds::Fault && !inputs.assumedDims.empty()) {
        failWithAssumptions(Error(outcome.failure->message), inputs);
      }
      failures_.push_back(*outcome.failure);
      failures_.back().trial = trial;
      // Integers that were only guessed at may be outside what the model takes.
      decisiveFailure_ = std::max(decisiveFailure_,
                                  outcome.failure->side != Failure::Side::Both ? Verdict::Mismatch
                                  : inputs.hasGuessedIntegers ? Verdict::Match
                                                              : Verdict::Inconclusive);
      if (result.grounds != Grounds::Fault) return;
    }
    unchecked_.merge(uncheckedIn(result, tried_.size() > 1));
    for (const TensorComparison& tensor : result.tensors) {
      if (tensor.isOutput && !isMostlyNan(tensor)) informative_.insert(tensor.name);
    }
    weigh(std::move(result));
  }

  void weigh(Comparison result) {
    const bool isFirst = !shown_ || (showsNothing(*shown_) && !showsNothing(result));
    const bool counts = result.verdict == Verdict::Mismatch || isTypical(result.trial);
    if (isFirst || (counts && result.verdict > shown_->verdict)) {
      shown_ = std::move(result);
    } else if (result.amplification && shown_->matches()) {
      const TensorComparison& output = result.tensors[result.amplification->output];
      asides_.push_back(cat("In the ", nameOf(result.trial),
                            " trial no node is at fault, but rounding puts '", output.name,
                            "' beyond tolerance; --trials ", nameOf(result.trial), " shows how."));
    } else if (result.grounds == Grounds::Unjudged && shown_->matches()) {
      asides_.push_back(
          cat("In the ", nameOf(result.trial),
              " trial an output is beyond tolerance, from a node on that could not be judged."));
    }
  }

  /// What no one trial's tensors decide.
  void weighTheRest(Comparison& result) const {
    const auto raise = [&](Verdict verdict, Grounds grounds) {
      if (verdict <= result.verdict) return;
      result.verdict = verdict;
      result.grounds = grounds;
      result.firstDivergence.reset();
    };
    if (!result.unpairedOutputs.empty() &&
        (failures_.empty() || failures_.back().trial != result.trial)) {
      // Saved tensors are often only some. Outputs that pair but hold no numbers just show nothing.
      const bool differ =
          !request_.expected &&
          std::ranges::any_of(result.unpairedOutputs, [&](const UnpairedOutput& output) {
            return output.isOfReference || !comparer_.runs().findPair(output.name);
          });
      raise(differ ? Verdict::Mismatch : Verdict::Inconclusive, Grounds::UnpairedOutputs);
    }
    raise(decisiveFailure_, Grounds::Failure);
    for (const TensorComparison& tensor : result.tensors) {
      if (tensor.isOutput && !informative_.contains(tensor.name)) {
        raise(Verdict::Inconclusive, Grounds::NanOnBothSides);
      }
    }
  }

  bool isOfOrt(const Fault& fault, const Comparison& result) const {
    if (fault.kind != Fault::Kind::Engine && fault.kind != Fault::Kind::ReferenceEngine)
      return false;
    const RunSpec& run = fault.kind == Fault::Kind::Engine ? request_.a : request_.b;
    return run.engine->isOrt || std::ranges::all_of(fault.suspects, [&](const NodeName& node) {
             return std::ranges::count(result.delegated, node.op) > 0;
           });
  }

  Comparison finish(Comparison result) {
    const PairedRuns& runs = comparer_.runs();
    listLeftOut(runs, result);
    // The outputs of a run that failed were not reached, which is no fault of their pairing.
    if (!failures_.empty() && failures_.back().trial == result.trial)
      result.unpairedOutputs.clear();
    weighTheRest(result);
    for (const TensorStream* side : {&runs.a(), runs.b()})
      if (side != nullptr && result.ortVersion.empty())
        result.ortVersion = side->engine().version();
    for (TensorComparison& tensor : result.tensors) {
      tensor.ok = !tensor.fault && (tensor.isWithinTolerance || result.matches());
      if (!tensor.fault || !isOfOrt(*tensor.fault, result)) continue;
      tensor.fault->isOfOrt = true;
      if (result.ortVersion.empty())
        result.ortVersion = OrtWorker({.threads = 1}).version(progress_);
    }
    result.constants = comparer_.constants();
    std::ranges::stable_sort(result.constants, std::greater(), [](const auto& constant) {
      return std::pair(!constant.isRounding, std::min(1e300, constant.relativeError));
    });
    result.failures = failures_;
    result.asides = asides_;
    // A mismatch ends the trials, so what they did not reach says nothing.
    if (result.verdict != Verdict::Mismatch) result.unchecked = coverage_.sentences();
    for (const auto& [key, sentence] : unchecked_) result.unchecked.push_back(sentence);
    std::ranges::move(uncheckedOf(runs, result), std::back_inserter(result.unchecked));
    result.trialCount = tried_.size();
    result.sizeGuess = request_.sizeGuess;
    result.assumedDims = runs.inputs().assumedDims;
    result.generatedInputs = runs.inputs().generated;
    for (size_t i = 0; i < result.tensors.size(); ++i) {
      TensorComparison& tensor = result.tensors[i];
      if (i != result.firstDivergence && !request_.detailed.contains(tensor.name))
        tensor.channels = {};
    }
    return result;
  }

  const ComparisonRequest& request_;
  const Progress& progress_;
  Progress within_;
  Trial current_ = Trial::Mixed;
  std::vector<NamedTensors> tried_;
  TrialCoverage coverage_;
  Comparer comparer_;

  std::optional<Comparison> shown_;
  std::vector<Failure> failures_;
  Verdict decisiveFailure_ = Verdict::Match;
  /// The outputs that some trial has given numbers for.
  std::set<std::string> informative_;
  std::map<std::string, std::string> unchecked_;
  std::vector<std::string> asides_;
};

/// Tensors that differ although all that follows from them agrees. Two formats may divide the same
/// work differently, as by scaling before a product or after it.
std::set<std::string> lookalikesIn(const Comparison& comparison) {
  constexpr double kHealed = 0.1;
  const std::vector<TensorComparison>& tensors = comparison.tensors;
  std::vector<std::vector<size_t>> readers(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    for (const size_t feeder : tensors[i].feeders) readers[feeder].push_back(i);
  std::set<std::string> names;
  for (size_t i = tensors.size(); i-- > 0;) {
    const TensorComparison& tensor = tensors[i];
    const auto heals = [&](size_t reader) {
      const TensorComparison& later = tensors[reader];
      return later.isWithinTolerance || names.contains(later.name) ||
             later.severity() < kHealed * std::min(tensor.severity(), 1.0);
    };
    if (!tensor.isOutput && !tensor.isWithinTolerance && tensor.place.empty() &&
        std::ranges::all_of(readers[i], heals))
      names.insert(tensor.name);
  }
  return names;
}

}  // namespace

Comparison compareRuns(const ComparisonRequest& request, const Progress& progress) {
  ComparisonRequest attempt = request;
  reuseLargeBlocks();
  Comparison comparison = withSizesThatRun(request.sizeGuess, [&](SizeGuess guess) {
    attempt.sizeGuess = guess;
    constexpr int kMostPairings = 4;
    for (int pairing = 1;; ++pairing) {
      Trials trials(attempt, progress);
      Comparison result = trials.run();
      if (!trials.crossesFormats() || result.grounds != Grounds::Fault || pairing == kMostPairings)
        return result;
      std::set<std::string> found = lookalikesIn(result);
      const TensorComparison& first = result.tensors[result.firstDivergence.value()];
      if (first.fault->kind != Fault::Kind::Meaning || !found.contains(first.name)) return result;
      const bool isPairedAllTheSame = attempt.lookalikes.contains(first.name);
      if (isPairedAllTheSame) return result;
      attempt.lookalikes.merge(found);
    }
  });
  releaseFreedMemory();
  return comparison;
}

ComparisonRequest narrowed(ComparisonRequest request, const Comparison& comparison) {
  request.trials = {comparison.trial};
  request.sizeGuess = comparison.sizeGuess;
  return request;
}

std::vector<size_t> rankByError(const Comparison& comparison) {
  const auto errorOf = [&](size_t index) {
    const TensorComparison& tensor = comparison.tensors[index];
    // How far below zero a mask is does not matter.
    if (tensor.holdsMask && !tensor.fault) return std::pair(0.0, tensor.unmaskedError);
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
                         const std::vector<BodyRun>& place, const Progress& progress) {
  const Trial trial = request.trials.at(0);
  TensorPair tensors;
  if (!place.empty()) {
    TrialCoverage coverage;
    Comparer comparer(request, coverage, progress);
    const Errand errand{name, place, &tensors};
    comparer.run(comparer.runs().inputsFor(trial), {}, &errand);
    if (!tensors.a) fail('\'', name, "' was not computed in that iteration");
    return tensors;
  }
  PairedRuns runs(request, progress);
  if (const auto pair = runs.findPair(name)) {
    runs.start(runs.inputsFor(trial), {*pair});
    tensors = runs.take(*pair).tensors;
  } else {
    tensors = runs.captureUnpaired(trial, name);
  }
  if (!tensors.a && !tensors.b) fail('\'', name, "' is not a tensor of numbers");
  return tensors;
}

}  // namespace irscope
