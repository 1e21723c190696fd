#include "core/runtime/diagnosis/outside_sentences.h"

#include "core/runtime/diagnosis/sentences.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// ONNX Runtime puts the path and the signature of its own function ahead of the reason.
std::string abridgedFailure(const std::string& failure) {
  constexpr size_t kLongest = 240;
  std::string text = failure.substr(0, failure.find_last_not_of('.') + 1);
  if (text.size() <= kLongest) return text;
  const size_t from = std::min(text.find(' ', text.size() - kLongest * 2 / 3), text.size());
  return cat(text.substr(0, text.rfind(' ', kLongest / 3)), " …", text.substr(from));
}

std::string effectOf(const DirectOutcome& outcome) {
  if (!outcome.failure.empty()) return "it fails: " + abridgedFailure(outcome.failure);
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
  if (!comparison.direct->isRepeatable)
    return "Inconclusive: the model's outputs differ from run to run, with the optimiser off too.";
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
  const Comparison& comparison = diagnosis.comparison;
  if (!comparison.direct->isRepeatable)
    return "So no direct run can confirm a verdict. Give each random op a seed, or take it out.";
  const RunSpec& run = diagnosis.request.a;
  const bool isWhole = run.stage >= run.timeline->defaultStage();
  return cat("When ", run.timeline->outsideCompiler()->titleAndVersion(),
             " optimises and runs the file directly",
             isWhole ? ""
                     : cat(", with only the passes up to ", run.timeline->headers()[run.stage].name,
                           " on"),
             comparison.trial == Trial::Mixed
                 ? ""
                 : cat(", on the inputs of the ", nameOf(comparison.trial), " trial"),
             ", ", effectOf(*comparison.direct), '.');
}

std::vector<std::string> describeOutsideBisection(const Bisection& bisection) {
  constexpr size_t kMostNodes = 12;
  std::vector<std::string> sentences{
      cat(bisection.before.isWithinTolerance ? "The first bad pass is "
                                             : "The pass that does most harm is ",
          bisection.pass(), bisection.rule.empty() ? "" : ", by its rule " + bisection.rule,
          ". Before it ", effectOf(bisection.before), "; after it ",
          bisection.after.failure.empty() ? effectOf(bisection.after) : "the model fails", '.')};
  if (bisection.places > 0) {
    sentences.push_back(cat("It rewrote ", bisection.places,
                            " places, and the guilty one was not found; the first is ",
                            listed(bisection.matched, kMostNodes), '.'));
  } else if (!bisection.matched.empty()) {
    sentences.push_back(cat(bisection.tensor.fault ? "The fault is in its rewrite of "
                                                   : "The difference starts at its rewrite of ",
                            listed(bisection.matched, kMostNodes), '.'));
  }
  if (bisection.otherFaults > 0)
    sentences.push_back(cat(bisection.otherFaults, " more of its rewrites ",
                            bisection.otherFaults == 1 ? "is" : "are", " at fault too."));
  if (!bisection.avoidance) {
    sentences.emplace_back("That pass cannot be switched off.");
    return sentences;
  }
  const auto& [skipped, setting, outcome] = *bisection.avoidance;
  if (skipped.size() > 1)
    sentences.push_back(
        cat("With only ", skipped[0], " off, the outputs still go wrong, at ", skipped[1], '.'));
  sentences.push_back(outcome.isWithinTolerance
                          ? cat("To avoid it, set the session option ", setting.key, '=',
                                setting.value, ". In a run with that, ", effectOf(outcome), '.')
                          : cat("No way to avoid it was found. With ", join(skipped, ", "),
                                " switched off, ", effectOf(outcome), '.'));
  return sentences;
}

}  // namespace irscope
