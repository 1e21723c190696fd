#include "app/cli/compare_output.h"

#include <algorithm>

#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/support/text.h"

namespace irscope::cli {
namespace {

/// JSON has no infinity.
double finite(double value) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  return std::clamp(value, -kLargest, kLargest);
}

Json toJson(const ErrorMeasures& error) {
  return {{"max_abs", finite(error.maxAbs)},
          {"max_rel", finite(error.maxRelative)},
          {"relative_error", finite(error.relativeError)},
          {"cosine", error.cosine},
          {"sqnr_db", finite(error.sqnr())},
          {"nan", error.nans},
          {"inf", error.infinities},
          {"reference_nan", error.referenceNans},
          {"reference_inf", error.referenceInfinities}};
}

Json toJson(const TensorComparison& tensor) {
  Json json{{"name", tensor.name},
            {"node", tensor.nodeName},
            {"op", tensor.op},
            {"shape", tensor.shape},
            {"ok", tensor.ok}};
  json.update(toJson(static_cast<const ErrorMeasures&>(tensor)));
  json["worst_channel"] = tensor.worstChannel ? Json(*tensor.worstChannel) : Json();
  json["bad_channels"] = tensor.badChannels;
  json["note"] = tensor.note;
  json["reference"] = tensor.referenceName;
  json["paired_by"] = nameOf(tensor.pairedBy);
  json["read_as"] = tensor.reading;
  json["local"] = tensor.local ? toJson(*tensor.local) : Json();
  if (tensor.local) json["local"]["ok"] = tensor.local->ok;
  for (const ErrorMeasures& channel : tensor.channels) json["channels"].push_back(toJson(channel));
  return json;
}

Json placeOf(const TensorComparison& tensor) {
  return {{"node", tensor.nodeName}, {"op", tensor.op}, {"tensor", tensor.name}};
}

Json firstDivergenceOf(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  if (!comparison.firstDivergence) return {};
  if (!diagnosis.bisection) return placeOf(comparison.tensors[*comparison.firstDivergence]);
  const Bisection& bisection = *diagnosis.bisection;
  Json json = placeOf(bisection.tensor);
  json["pass"] = bisection.pass();
  json["rewrite"] = bisection.rewrite ? Json(bisection.rule) : Json();
  json["rewrite_number"] = bisection.rewrite ? Json(*bisection.rewrite + 1) : Json();
  json["matched"] = bisection.matched;
  return json;
}

Json firstNonFiniteOf(const Diagnosis& diagnosis) {
  const auto found = firstNonFinite(diagnosis.comparison);
  if (!found) return {};
  Json json = placeOf(diagnosis.comparison.tensors[found->tensor]);
  json["kind"] = nameOf(found->kind);
  json["side"] = nameOf(found->side);
  json["fix"] = Json();
  if (const auto& fix = diagnosis.fix) {
    json["fix"] = {
        {"keep_fp32", fix->nodes}, {"verified", fix->isVerified}, {"match", fix->matches}};
  }
  return json;
}

void printTensors(const Comparison& comparison) {
  Table table({"", "tensor", "op", "shape", ">max abs", ">relative", ">local", ">cosine",
               ">SQNR dB", "note"});
  for (const TensorComparison& tensor : comparison.tensors) {
    table.add({tensor.ok ? "ok" : "BAD", tensor.name, tensor.op, toString(tensor.shape),
               errorText(tensor.maxAbs), errorText(tensor.severity()),
               tensor.local ? errorText(tensor.local->severity()) : "", fixed(tensor.cosine, 6),
               decibelText(tensor.sqnr()), remarksOn(tensor)});
  }
  table.print();
}

void printChannels(const TensorComparison& tensor) {
  std::cout << cat("\nChannels of '", tensor.name, "':\n");
  Table table(
      {">channel", ">max abs", ">max rel", ">relative", ">cosine", ">SQNR dB", ">NaN", ">Inf"});
  for (size_t i = 0; i < tensor.channels.size(); ++i) {
    const ErrorMeasures& error = tensor.channels[i];
    table.add({cat(i), errorText(error.maxAbs), errorText(error.maxRelative),
               errorText(error.relativeError), fixed(error.cosine, 6), decibelText(error.sqnr()),
               cat(error.nans), cat(error.infinities)});
  }
  table.print();
}

void printRanking(const Comparison& comparison) {
  constexpr size_t kShown = 5;
  std::vector<size_t> ranking = rankByError(comparison);
  std::erase_if(ranking, [&](size_t index) {
    const auto& local = comparison.tensors[index].local;
    return !local || local->severity() == 0;
  });
  if (ranking.size() < 2) return;
  ranking.resize(std::min(ranking.size(), kShown));
  std::cout << "\nThe layers that add most error:\n";
  Table table({">local", ">SQNR dB", "op", "tensor"});
  for (const size_t index : ranking) {
    const TensorComparison& tensor = comparison.tensors[index];
    table.add({errorText(tensor.local->severity()), decibelText(tensor.local->sqnr()), tensor.op,
               tensor.name});
  }
  table.print();
}

void printNames(std::string_view title, std::span<const std::string> names) {
  constexpr size_t kShown = 12;
  if (names.empty()) return;
  std::cout << cat(
      title, ": ", join(names.first(std::min(names.size(), kShown)), ", "),
      names.size() > kShown ? cat(" and ", names.size() - kShown, " more (--json names all)") : "",
      '\n');
}

/// Safe to paste into a shell, whatever the file called the node.
std::string shellWord(const std::string& text) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./:-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, isPlain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + '\'';
}

}  // namespace

void printDiagnosis(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  printTensors(comparison);
  for (const TensorComparison& tensor : comparison.tensors) {
    if (diagnosis.request.detailed.contains(tensor.name)) printChannels(tensor);
  }
  printRanking(comparison);
  std::cout << '\n';
  const std::span<const std::string> unpaired = comparison.unpaired;
  printNames("Only in the model", unpaired.first(comparison.unpairedOfA));
  printNames("Only in the reference", unpaired.subspan(comparison.unpairedOfA));
  std::cout << cat(describe(diagnosis.request.a), ", against ", describeReference(diagnosis),
                   ".\n");
  for (const std::string& sentence : caveatsOf(diagnosis)) std::cout << sentence << '\n';
  std::cout << '\n' << verdictOf(comparison) << '\n';
  for (const std::string& sentence : findingsOf(diagnosis)) std::cout << sentence << '\n';
  if (diagnosis.fix && diagnosis.fix->isVerified) {
    const auto flag = [](const std::string& node) { return "--keep-fp32 " + shellWord(node); };
    std::cout << "To apply that: " << join(diagnosis.fix->nodes, " ", flag) << '\n';
  }
}

void printDiagnosisAsJson(const Diagnosis& diagnosis, const std::string& reproducer) {
  const Comparison& comparison = diagnosis.comparison;
  Json tensors = Json::array();
  for (const TensorComparison& tensor : comparison.tensors) tensors.push_back(toJson(tensor));
  Json ranking = Json::array();
  for (const size_t index : rankByError(comparison))
    ranking.push_back(comparison.tensors[index].name);
  printJson({{"match", !comparison.firstDivergence},
             {"first_divergence", firstDivergenceOf(diagnosis)},
             {"first_non_finite", firstNonFiniteOf(diagnosis)},
             {"trial", nameOf(comparison.trial)},
             {"trials", comparison.trialCount},
             {"set_aside", comparison.setAside},
             {"tensors", tensors},
             {"ranking", ranking},
             {"fused_away", comparison.fusedAway},
             {"unpaired", comparison.unpaired},
             {"delegated", comparison.delegated},
             {"assumed_dims", comparison.assumedDims},
             {"reproducer", reproducer.empty() ? Json() : Json(reproducer)}});
}

}  // namespace irscope::cli
