#include "core/runtime/diagnosis/sentences.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/compiler/support/text.h"
#include "core/runtime/comparison/ties.h"

namespace irscope {
namespace {

std::string layerOf(const TensorComparison& tensor) {
  return cat(tensor.op, " '", tensor.nodeName, '\'');
}

std::string blameOf(const TensorComparison& tensor) {
  if (!tensor.local->ok) {
    return "The error arises there: given the reference's operands, that node is still wrong.";
  }
  return "The error is inherited: given the reference's operands, that node is right. It magnifies "
         "differences that are within tolerance further up.";
}

std::string describe(const NonFinite& found, const Comparison& comparison) {
  const TensorComparison& tensor = comparison.tensors[found.tensor];
  if (found.side == NonFinite::Side::Both) {
    return cat("The first NaN is in both runs, at ", layerOf(tensor), '.');
  }
  const bool isOurs = found.side == NonFinite::Side::A;
  const std::string_view where = isOurs ? "" : " in the reference";
  if (found.kind != NonFinite::Kind::Overflow) {
    return cat("The first ", found.kind == NonFinite::Kind::Nan ? "NaN" : "infinity", where,
               " is at ", layerOf(tensor), '.');
  }
  std::string text = cat(layerOf(tensor), " is the first to overflow fp16", where);
  if (isOurs && tensor.referenceMagnitude > kLargestHalf) {
    text += cat(": it reaches ", tensor.referenceMagnitude, ", and fp16 ends at ", kLargestHalf);
  }
  return text + '.';
}

std::string describe(const PrecisionFix& fix) {
  if (!fix.isVerified) return "No set of nodes was found whose staying in fp32 cures it.";
  std::vector<std::string> names;
  names.reserve(fix.nodes.size());
  for (const std::string& node : fix.nodes) names.push_back(cat('\'', node, '\''));
  return cat("Keeping ", listed(names), " in fp32 cures it: run so, nothing overflows",
             fix.matches ? " and every tensor matches." : ", though some tensors still mismatch.");
}

std::string describe(const Bisection& bisection) {
  if (bisection.stage == 0) return "No pass is to blame: the mismatch is there before any runs.";
  std::string text = cat("The first bad pass is ", bisection.pass());
  if (!bisection.rewrite) return text + cat(", at ", layerOf(bisection.tensor), '.');
  text += cat(". Its rewrite ", *bisection.rewrite + 1, ", ", bisection.rule);
  if (!bisection.matched.empty()) text += cat(" on ", listed(bisection.matched));
  return text + ", brings the error in.";
}

}  // namespace

std::string describe(const RunSpec& run) {
  return cat(run.timeline->paths().front(), " at ", run.timeline->headers()[run.stage].name, " on ",
             nameOf(run.engine));
}

std::string describeReference(const Diagnosis& diagnosis) {
  return diagnosis.request.expected ? diagnosis.savedPath : describe(diagnosis.request.b);
}

std::string verdictOf(const Comparison& comparison) {
  const std::string tensors = counted(std::ssize(comparison.tensors), "tensor");
  if (!comparison.firstDivergence) return cat("Match: ", tensors, " compared.");
  const TensorComparison& first = comparison.tensors[*comparison.firstDivergence];
  return cat("Mismatch in ", std::ranges::count(comparison.tensors, false, &TensorComparison::ok),
             " of ", tensors, ". The first is '", first.name, "', from ",
             first.name == first.nodeName ? first.op : layerOf(first), ": ", first.note, '.');
}

std::vector<std::string> findingsOf(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  std::vector<std::string> sentences;
  if (diagnosis.bisection) sentences.push_back(describe(*diagnosis.bisection));
  const auto nonFinite = firstNonFinite(comparison);
  if (nonFinite) sentences.push_back(describe(*nonFinite, comparison));
  for (const auto& [note, cause] : {std::pair(kTieNote, " broke a near-tie the other way"),
                                    std::pair(kPoleNote, " magnifies rounding near its pole"),
                                    std::pair(kRandomNote, " draws random numbers")}) {
    const auto first = std::ranges::find(comparison.tensors, note, &TensorComparison::note);
    if (first == comparison.tensors.end()) continue;
    sentences.push_back(cat(layerOf(*first), cause,
                            ", so the runs differ from there on. "
                            "The nodes after it were checked on the reference's operands."));
  }
  if (diagnosis.fix) sentences.push_back(describe(*diagnosis.fix));
  if (comparison.firstDivergence &&
      !(nonFinite && nonFinite->tensor == comparison.firstDivergence)) {
    const TensorComparison& first = comparison.tensors[*comparison.firstDivergence];
    if (first.local) sentences.push_back(blameOf(first));
  }
  return sentences;
}

std::vector<std::string> caveatsOf(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  std::vector<std::string> sentences;
  if (comparison.trialCount > 1) {
    sentences.push_back(comparison.firstDivergence
                            ? cat("The figures are of the ", nameOf(comparison.trial),
                                  " trial; those before it matched.")
                            : cat(comparison.trialCount,
                                  " trials were run; the figures are of the ",
                                  nameOf(comparison.trial), " one."));
  }
  std::ranges::copy(comparison.setAside, std::back_inserter(sentences));
  if (diagnosis.request.expected && comparison.hasGeneratedInputs && comparison.firstDivergence) {
    sentences.emplace_back(
        "Inputs were generated, as none were saved or given. Give those that "
        "the saved tensors were computed from.");
  }
  if (!comparison.assumedDims.empty()) {
    sentences.push_back(
        cat("Inputs were generated with ", describeDims(comparison.assumedDims), '.'));
  }
  if (std::ranges::any_of(comparison.tensors, [](const TensorComparison& tensor) {
        return tensor.reading.find("fitted") != std::string::npos;
      })) {
    sentences.emplace_back(
        "The dump's scales were fitted, so an error of gain or offset alone "
        "cannot show. State them to check that too.");
  }
  if (const auto beyond = firstBeyondHalf(comparison); beyond && !comparison.firstDivergence) {
    const TensorComparison& tensor = comparison.tensors[*beyond];
    sentences.push_back(cat(layerOf(tensor), " reaches ", tensor.referenceMagnitude,
                            ", so it would overflow in fp16."));
  }
  std::vector<std::string> missed;
  if (!comparison.fusedAway.empty())
    missed.push_back(cat(comparison.fusedAway.size(), " fused away"));
  if (!comparison.unpaired.empty())
    missed.push_back(cat(comparison.unpaired.size(), " on one side only"));
  if (!missed.empty()) sentences.push_back(cat("Not compared: ", join(missed, ", "), '.'));
  if (!comparison.delegated.empty()) {
    const bool isOwnJudge =
        !diagnosis.request.expected && diagnosis.request.b.engine == EngineKind::Ort;
    sentences.push_back(cat("Delegated to ONNX Runtime",
                            isOwnJudge ? ", so not independently checked: " : ": ",
                            join(comparison.delegated, ", "), '.'));
  }
  return sentences;
}

std::string remarksOn(const TensorComparison& tensor) {
  std::vector<std::string> remarks{tensor.note};
  if (tensor.pairedBy == PairedBy::Structure || tensor.pairedBy == PairedBy::Position) {
    remarks.push_back(
        cat("paired by ", nameOf(tensor.pairedBy), " with '", tensor.referenceName, '\''));
  }
  if (!tensor.reading.empty()) remarks.push_back("read as " + tensor.reading);
  std::erase(remarks, "");
  return join(remarks, "; ");
}

std::string errorText(double error) {
  if (error == 0) return "0";
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), error, std::chars_format::scientific, 1).ptr};
}

std::string decibelText(double decibels) {
  if (std::isinf(decibels)) return decibels > 0 ? "∞" : "−∞";
  return fixed(decibels, 1);
}

}  // namespace irscope
