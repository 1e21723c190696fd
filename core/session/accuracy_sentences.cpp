#include "core/session/accuracy_sentences.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/runtime/diagnosis/sentences.h"

namespace irscope {

std::string headlineOf(const AccuracyReport& report) {
  const Score& score = report.score;
  const std::string samples = counted(std::ssize(report.samples), "sample");
  if (!std::isfinite(score.relativeError()))
    return cat("On ", samples, ", the outputs have values that are not finite.");
  std::string text =
      cat("On ", samples, ", the outputs are off by ", finePercent(score.relativeError()), '.');
  if (const auto kl = score.kl())
    text += cat(" The top 1 agrees in ", score.agreeingRows, " of ", counted(score.rows, "row"),
                ", and the KL divergence is ", divergenceText(*kl), '.');
  return text;
}

std::string headlineOf(const Cure& cure, const AccuracyReport& report) {
  const int64_t bytes = cure.chosen().weightBytes;
  const std::string before = byteSize(cure.search.attempts.front().weightBytes);
  return cat(cure.heldOut.empty() ? "On the one sample, which the search used"
                                  : cat("On the ", counted(std::ssize(cure.heldOut), "sample"),
                                        " that the search did not use"),
             ", the error goes from ", finePercent(cure.before.relativeError()), " to ",
             finePercent(cure.after.relativeError()), " on ", cure.checkedBy,
             meetsBudget(cure) ? ": within" : ": beyond", " the budget of ",
             finePercent(cure.budget), ". The weights ",
             before == byteSize(bytes) ? "stay at " : cat("go from ", before, " to "),
             byteSize(bytes), ", which is ",
             percent(static_cast<double>(bytes) /
                     static_cast<double>(std::max<int64_t>(report.referenceBytes, 1))),
             " of the reference's.");
}

std::string remediesOf(const Cure& cure, const AccuracyReport& report) {
  constexpr std::array kWords{"a scale for each channel", "a better range", "twice the bits",
                              "float"};
  std::map<std::pair<Remedy, bool>, int64_t> counts;
  for (const auto& [part, remedy] : cure.chosen().treatment)
    ++counts[{remedy, report.parts[part].isWeights()}];
  if (counts.empty()) return "No remedy was chosen.";
  return cat("Chosen: ",
             join(counts, "; ",
                  [&](const auto& entry) {
                    const auto& [remedy, isWeights] = entry.first;
                    return cat(kWords.at(static_cast<size_t>(remedy)), " for ",
                               counted(entry.second, isWeights ? "weight tensor" : "activation"));
                  }),
             '.');
}

std::string divergenceText(double nats) {
  return nats >= 1e-3 ? fixed(nats, 4) : errorText(std::max(nats, 0.0));
}

std::string finePercent(double share) {
  if (!std::isfinite(share)) return "not finite";
  return fixed(100 * share, share != 0 && std::abs(share) < 1e-3 ? 4 : 2) + '%';
}

}  // namespace irscope
