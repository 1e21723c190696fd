#include "core/runtime/diagnosis/outside_sentences.h"

#include "core/runtime/diagnosis/sentences.h"
#include "core/support/text.h"

namespace irscope {
namespace {

std::string effectOf(const DirectOutcome& outcome) {
  if (!outcome.failure.empty())
    return "it fails: " + outcome.failure.substr(0, outcome.failure.find_last_not_of('.') + 1);
  if (outcome.relativeError == 0 && outcome.isWithinTolerance) return "the outputs are identical";
  if (outcome.isWithinTolerance)
    return cat("the outputs are within tolerance, the worst off by ",
               shareText(outcome.relativeError));
  if (!std::isfinite(outcome.relativeError))
    return cat("the output '", outcome.output, "' differs in its shape, or in what is finite");
  return cat("the output '", outcome.output, "' is off by ", shareText(outcome.relativeError));
}

}  // namespace

std::string verdictOfDirectRun(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  if (!comparison.direct->isWithinTolerance)
    return "Inconclusive: the saved stage matches, but a direct run does not.";
  if (!comparison.firstDivergence)
    return "Inconclusive: the saved stage does not match, but a direct run does.";
  return cat("Inconclusive: the stages differ at ",
             describe(comparison.tensors[*comparison.firstDivergence].producer()),
             ", but no direct run shows that in an output.");
}

std::string verdictOfBisection(const Bisection& bisection) {
  return cat(
      "Mismatch: ", bisection.rule.empty() ? bisection.pass() : bisection.rule, " of ",
      bisection.timeline->outsideCompiler()->titleAndVersion(),
      bisection.after.failure.empty() ? " changes the model's results." : " makes the model fail.");
}

std::string describeDirectRun(const Diagnosis& diagnosis) {
  return cat("When ", diagnosis.request.a.timeline->outsideCompiler()->titleAndVersion(),
             " optimises and runs the file directly, ", effectOf(*diagnosis.comparison.direct),
             '.');
}

std::vector<std::string> describeOutsideBisection(const Bisection& bisection) {
  constexpr size_t kMostNodes = 12;
  std::vector<std::string> sentences{
      cat("The first bad pass is ", bisection.pass(),
          bisection.rule.empty() ? "" : ", by its rule " + bisection.rule, ". Before it ",
          effectOf(bisection.before), "; after it ", effectOf(bisection.after), '.')};
  if (bisection.places > 0) {
    sentences.push_back(cat("It rewrote ", bisection.places,
                            " places, and the guilty one was not found; the first is ",
                            listed(bisection.matched, kMostNodes), '.'));
  } else if (!bisection.matched.empty()) {
    sentences.push_back(cat(bisection.tensor.fault ? "The fault is in its rewrite of "
                                                   : "The difference starts at its rewrite of ",
                            listed(bisection.matched, kMostNodes), '.'));
  }
  if (!bisection.avoidance) {
    sentences.emplace_back("That pass cannot be switched off.");
    return sentences;
  }
  const auto& [skipped, setting, outcome] = *bisection.avoidance;
  if (skipped.size() > 1)
    sentences.push_back(cat("Switching off only ", skipped[0], " is not enough, as ", skipped[1],
                            " then moves the outputs too."));
  sentences.push_back(outcome.isWithinTolerance
                          ? cat("To avoid it, set the session option ", setting.key, '=',
                                setting.value, ". In a run with that, ", effectOf(outcome), '.')
                          : cat("No way to avoid it was found. With ", join(skipped, ", "),
                                " switched off, ", effectOf(outcome), '.'));
  return sentences;
}

}  // namespace irscope
