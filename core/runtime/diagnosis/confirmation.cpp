#include "core/runtime/diagnosis/confirmation.h"

namespace irscope {
namespace {

DirectOutcome directOutcomeOf(const ComparisonRequest& request, const Comparison& comparison,
                              const Progress& progress) {
  const DirectRuns runs(request, comparison, progress);
  DirectOutcome outcome = runs.at(runs.lastStage());
  if (!outcome.isWithinTolerance && outcome.failure.empty())
    outcome.isRepeatable = runs.at(request.b.stage).isWithinTolerance;
  return outcome;
}

/// A fault may reach an output only on other inputs.
void tryLaterTrials(const ComparisonRequest& request, Comparison& comparison,
                    const Progress& progress) {
  for (const Trial trial : request.trials) {
    if (!comparison.direct->isWithinTolerance || trial <= comparison.trial) continue;
    try {
      if (directOutcomeOf(request, {.trial = trial, .sizeGuess = comparison.sizeGuess}, progress)
              .isWithinTolerance)
        continue;
      ComparisonRequest other = narrowed(request, comparison);
      other.trials = {trial};
      Comparison shown = compareRuns(other, progress);
      shown.direct = directOutcomeOf(request, shown, progress);
      shown.trialCount += comparison.trialCount;
      if (shown.verdict == Verdict::Mismatch && !shown.direct->isWithinTolerance)
        comparison = std::move(shown);
    } catch (const Error&) {
      continue;  // Inputs that the model does not take confirm nothing.
    }
  }
}

/// `error` is why the saved stage could not be compared. It stands unless only the optimised model
/// fails.
Comparison failureOfOptimised(const ComparisonRequest& request, const Error& error,
                              const Progress& progress) {
  Comparison comparison{
      .verdict = Verdict::Mismatch, .grounds = Grounds::Failure, .trial = request.trials.front()};
  for (const SizeGuess guess :
       {SizeGuess::Usual, SizeGuess::Short, SizeGuess::Single, SizeGuess::Long}) {
    comparison.sizeGuess = guess;
    const ModulePtr model = moduleOf(request.b, progress);
    comparison.assumedDims =
        completeInputs(*model, request.inputs, request.seed, comparison.trial, guess).assumedDims;
    try {
      comparison.direct = directOutcomeOf(request, comparison, progress);
    } catch (const Timeout&) {
      break;
    } catch (const Error&) {
      if (!comparison.assumedDims.empty()) continue;
      break;
    }
    if (comparison.direct->failure.empty()) fail(error.what());
    return comparison;
  }
  fail("with the optimiser off too, ", error.what());
}

}  // namespace

Comparison compareAndConfirm(const ComparisonRequest& request, const Progress& progress) {
  checkInputs(*moduleOf(request.b, progress), request.inputs);
  Comparison comparison;
  try {
    comparison = compareRuns(request, progress);
  } catch (const Error& error) {
    return failureOfOptimised(request, error, progress);
  }
  comparison.direct = directOutcomeOf(request, comparison, progress);
  const bool isFaulty = comparison.verdict == Verdict::Mismatch;
  if (isFaulty) tryLaterTrials(request, comparison, progress);
  const DirectOutcome& direct = *comparison.direct;
  if (direct.isWithinTolerance ? isFaulty : comparison.matches() || !direct.isRepeatable) {
    comparison.verdict = Verdict::Inconclusive;
    comparison.grounds = Grounds::DirectRun;
  }
  return comparison;
}

}  // namespace irscope
