#include "app/cli/compare_output.h"

#include <algorithm>
#include <array>

#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/support/text.h"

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

Json toJson(const std::vector<BodyRun>& place) {
  Json runs = Json::array();
  for (const BodyRun& run : place) {
    runs.push_back({{"node", run.owner.name},
                    {"op", run.owner.op},
                    {"region", run.region},
                    {"iteration", run.iteration}});
  }
  return runs;
}

Json toJson(const TensorComparison& tensor) {
  Json json{{"name", tensor.name},
            {"node", tensor.nodeName},
            {"op", tensor.op},
            {"shape", tensor.shape},
            {"ok", tensor.ok}};
  json.update(authorshipOf(tensor.authorship));
  json.update(toJson(static_cast<const ErrorMeasures&>(tensor)));
  json["worst_channel"] = orNull(tensor.worstChannel);
  json["bad_channels"] = tensor.badChannels;
  json["note"] = tensor.note;
  json["reference"] = tensor.referenceName;
  json["paired_by"] = nameOf(tensor.pairedBy);
  json["read_as"] = tensor.reading;
  json["local"] = tensor.local ? toJson(*tensor.local) : Json();
  if (tensor.local) json["local"]["ok"] = !tensor.fault;
  json["fault"] = tensor.fault.has_value();
  json["unjudged"] = textOrNull(tensor.unjudged);
  json["within"] = toJson(tensor.place);
  for (const double error : tensor.iterations) json["iterations"].push_back(finite(error));
  for (const ErrorMeasures& channel : tensor.channels) json["channels"].push_back(toJson(channel));
  return json;
}

Json placeOf(const NodeName& node, const std::string& tensor) {
  Json json{{"node", node.name}, {"op", node.op}, {"tensor", tensor}};
  json.update(authorshipOf(node.authorship));
  return json;
}

Json firstDivergenceOf(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  const auto& bisection = diagnosis.bisection;
  std::optional<Culprit> culprit = culpritOf(comparison);
  // Where another's pass makes a model that fails, no tensor shows it.
  if (bisection && (!culprit || !bisection->tensor.name.empty()))
    culprit = culpritOf(bisection->tensor);
  if (!culprit) return {};
  Json json = placeOf(culprit->node, culprit->tensor);
  json["located"] = culprit->isLocated;
  json["suspects"] = Json::array();
  for (const NodeName& suspect : culprit->suspects) {
    if (!culprit->isLocated) json["suspects"].push_back(suspect.name);
  }
  if (bisection) {
    json["pass"] = bisection->pass();
    json["rewrite"] = textOrNull(bisection->rule);
    json["rewrite_number"] = bisection->rewrite ? Json(*bisection->rewrite + 1) : Json();
    json["matched"] = bisection->matched;
  }
  if (!comparison.firstDivergence) return json;
  const TensorComparison& tensor = comparison.tensors[*comparison.firstDivergence];
  json["within"] = toJson(tensor.place);
  json["missing"] = Json::array();
  for (const NodeName& node : tensor.fault ? tensor.fault->missing : std::vector<NodeName>{}) {
    json["missing"].push_back(node.name);
  }
  json["wrong_side"] = Json();
  if (tensor.fault && tensor.fault->kind == Fault::Kind::Engine) json["wrong_side"] = "model";
  if (tensor.fault && tensor.fault->kind == Fault::Kind::ReferenceEngine)
    json["wrong_side"] = "reference";
  return json;
}

Json toJson(const DirectOutcome& outcome) {
  return {{"output", outcome.output},
          {"within_tolerance", outcome.isWithinTolerance},
          {"relative_error", finite(outcome.relativeError)},
          {"max_abs", finite(outcome.maxAbs)},
          {"failure", textOrNull(outcome.failure)}};
}

Json avoidanceOf(const Diagnosis& diagnosis) {
  if (!diagnosis.bisection || !diagnosis.bisection->avoidance) return {};
  const auto& [skipped, setting, outcome] = *diagnosis.bisection->avoidance;
  return {{"disable", skipped},
          {"key", setting.key},
          {"value", setting.value},
          {"python", setting.code},
          {"verified", outcome.isWithinTolerance},
          {"relative_error", finite(outcome.relativeError)}};
}

Json firstNonFiniteOf(const Diagnosis& diagnosis) {
  const auto found = firstNonFinite(diagnosis.comparison);
  if (!found) return {};
  const TensorComparison& tensor = diagnosis.comparison.tensors[found->tensor];
  Json json = placeOf(tensor.overflow.value_or(tensor.producer()), tensor.name);
  json["kind"] = nameOf(found->kind);
  json["side"] = nameOf(found->side);
  json["fix"] = Json();
  if (const auto& fix = diagnosis.fix) {
    json["fix"] = {
        {"keep_fp32", fix->nodes}, {"verified", fix->isFinite}, {"match", fix->isVerified}};
  }
  return json;
}

Json amplifierOf(const Comparison& comparison) {
  if (comparison.grounds != Grounds::Rounding) return {};
  const Amplification& way = *comparison.amplification;
  const TensorComparison& amplifier = comparison.tensors[way.amplifier];
  Json json = placeOf(amplifier.layer, amplifier.name);
  json["gain"] = finite(way.gain);
  // This key is older than that of the source line, which it replaces.
  json["source"] = comparison.tensors[way.source].layer.name;
  json["output"] = comparison.tensors[way.output].name;
  return json;
}

Json fixOf(const Diagnosis& diagnosis) {
  const auto& fix = diagnosis.fix;
  if (!fix) return {};
  return {{"keep_fp32", fix->nodes},
          {"verified", fix->isVerified},
          {"relative_error", finite(fix->relativeError)},
          {"against_overflow", fix->ofOverflow ? Json(fix->ofOverflow->nodes) : Json()}};
}

Json constantsOf(const Comparison& comparison) {
  Json constants = Json::array();
  for (const ConstantDifference& constant : comparison.constants) {
    constants.push_back({{"node", constant.node.name},
                         {"op", constant.node.op},
                         {"operand", constant.operand},
                         {"name", constant.name},
                         {"relative_error", finite(constant.relativeError)},
                         {"rounding", constant.isRounding}});
  }
  return constants;
}

Json failuresOf(const Comparison& comparison) {
  Json failures = Json::array();
  for (const Failure& failure : comparison.failures) {
    const auto side =
        std::array{"model", "reference", "both"}.at(static_cast<size_t>(failure.side));
    failures.push_back(
        {{"trial", nameOf(failure.trial)}, {"side", side}, {"message", failure.message}});
  }
  return failures;
}

void printTensors(const Comparison& comparison) {
  Table table({"", "tensor", "op", "shape", ">max abs", ">relative", ">local", ">cosine",
               ">SQNR dB", "note"});
  for (const TensorComparison& tensor : comparison.tensors) {
    table.add({tensor.fault ? "FAULT"
               : tensor.ok  ? "ok"
                            : "off",
               tensor.label(), tensor.op, toString(tensor.shape), errorText(tensor.maxAbs),
               errorText(tensor.severity()),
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
    const TensorComparison& tensor = comparison.tensors[index];
    // What f32 rounds away is not worth a line.
    constexpr double kWorthListing = 1e-5;
    return !tensor.fault &&
           (!tensor.local || tensor.holdsMask || tensor.local->severity() < kWorthListing);
  });
  std::set<NodeId> layers;
  std::erase_if(ranking, [&](size_t index) {
    return !layers.insert(comparison.tensors[index].layer.id).second;
  });
  const bool isLowered =
      !comparison.constants.empty() ||
      std::ranges::any_of(comparison.tensors, [](const TensorComparison& tensor) {
        return tensor.dtype != tensor.referenceDtype ||
               (!tensor.reading.empty() && tensor.reading != "NCHWc") ||
               tensor.layer.op.ends_with("Integer");
      });
  if (ranking.size() < 2 || (comparison.matches() && !isLowered)) return;
  ranking.resize(std::min(ranking.size(), kShown));
  std::cout << "\nThe layers that add most error:\n";
  Table table({">local", ">SQNR dB", "op", "node", ""});
  for (const size_t index : ranking) {
    const TensorComparison& tensor = comparison.tensors[index];
    const ErrorMeasures local = tensor.local.value_or(tensor);
    table.add({errorText(local.severity()), decibelText(local.sqnr()), tensor.layer.op,
               tensor.layer.label(), tensor.fault ? "at fault" : ""});
  }
  table.print();
  if (isLowered && comparison.verdict != Verdict::Mismatch)
    std::cout
        << "`irscope accuracy` ranks a quantised model's layers by their effect on the outputs.\n";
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

void printFix(const PrecisionFix& fix, bool listsAll) {
  constexpr size_t kFitsALine = 8;
  if (fix.nodes.size() > kFitsALine && !listsAll) {
    std::cout << "--all prints the flags that apply the cure, and --json lists the nodes.\n";
    return;
  }
  const auto flag = [](const std::string& node) { return "--keep-fp32 " + shellWord(node); };
  std::cout << (fix.isOfStandIn
                    ? "To try that, compare the fp32 model alone with --precision " +
                          std::string(fix.timeline->options().precision == DType::F16 ? "fp16 "
                                                                                      : "bf16 ")
                    : "To apply that: ")
            << join(fix.nodes, " ", flag) << '\n';
}

}  // namespace

void printDiagnosis(const Diagnosis& diagnosis, bool listsAll) {
  const Comparison& comparison = diagnosis.comparison;
  std::cout << oneLine(verdictOf(diagnosis)) << '\n';
  for (const std::string& sentence : findingsOf(diagnosis)) std::cout << oneLine(sentence) << '\n';
  if (diagnosis.fix && diagnosis.fix->isVerified) printFix(*diagnosis.fix, listsAll);
  const auto& bisection = diagnosis.bisection;
  if (bisection && bisection->avoidance && bisection->avoidance->outcome.isWithinTolerance)
    std::cout << "  " << bisection->avoidance->setting.code << '\n';
  if (!bisection && comparison.direct && canBisect(diagnosis.request, comparison))
    std::cout << "--bisect finds the pass, and the session option that avoids it.\n";
  printRanking(comparison);
  if (!comparison.unchecked.empty()) std::cout << "\nNot checked:\n";
  for (const std::string& sentence : comparison.unchecked)
    std::cout << "  " << oneLine(sentence) << '\n';

  std::cout << cat('\n', describe(diagnosis.request.a), ", against ", describeReference(diagnosis),
                   ".\n");
  for (const std::string& sentence : caveatsOf(diagnosis)) std::cout << oneLine(sentence) << '\n';
  for (const TensorComparison& tensor : comparison.tensors) {
    if (diagnosis.request.detailed.contains(tensor.name)) printChannels(tensor);
  }
  if (!listsAll) {
    if (comparison.tensors.size() > 1)
      std::cout << cat("--all lists the ", comparison.tensors.size(), " tensors.\n");
    return;
  }
  std::cout << '\n';
  printTensors(comparison);
  const std::span<const std::string> unpaired = comparison.unpaired;
  printNames("Only in the model", unpaired.first(comparison.unpairedOfA));
  printNames("Only in the reference", unpaired.subspan(comparison.unpairedOfA));
}

void printSamples(const DatasetComparison& dataset) {
  constexpr size_t kListed = 5;
  if (dataset.samples.empty()) return;
  const auto matching =
      std::ranges::count(dataset.samples, Verdict::Match, &DatasetComparison::Sample::verdict);
  std::cout << cat("A match on ", matching, " of ", counted(std::ssize(dataset.samples), "sample"),
                   ". The worst:\n");
  Table table({"sample", "verdict", ">error of an output"});
  for (const auto& sample :
       std::span(dataset.samples).first(std::min(dataset.samples.size(), kListed)))
    table.add({sample.name, std::string(nameOf(sample.verdict)), errorText(sample.relativeError)});
  table.print();
  for (const std::string& problem : dataset.unreadable)
    std::cout << "Left out: " << oneLine(problem) << '\n';
  std::cout << "\nOn " << oneLine(dataset.samples.front().name) << ":\n";
}

void printDiagnosisAsJson(const Diagnosis& diagnosis, const std::string& reproducer,
                          const DatasetComparison& dataset) {
  Json samples = Json::array();
  for (const auto& [name, verdict, error] : dataset.samples)
    samples.push_back({{"name", name}, {"verdict", nameOf(verdict)}, {"relative_error", error}});
  const Comparison& comparison = diagnosis.comparison;
  Json tensors = Json::array();
  for (const TensorComparison& tensor : comparison.tensors) tensors.push_back(toJson(tensor));
  Json ranking = Json::array();
  for (const size_t index : rankByError(comparison))
    ranking.push_back(comparison.tensors[index].name);
  printJson({{"verdict", nameOf(comparison.verdict)},
             {"match", comparison.matches()},
             {"summary", verdictOf(diagnosis)},
             {"findings", findingsOf(diagnosis)},
             {"unchecked", comparison.unchecked},
             {"first_divergence", firstDivergenceOf(diagnosis)},
             {"toolchain", toolchainOf(*diagnosis.request.a.timeline)},
             {"direct_run", comparison.direct ? toJson(*comparison.direct) : Json()},
             {"avoid", avoidanceOf(diagnosis)},
             {"first_non_finite", firstNonFiniteOf(diagnosis)},
             {"amplifier", amplifierOf(comparison)},
             {"fix", fixOf(diagnosis)},
             {"constants", constantsOf(comparison)},
             {"failures", failuresOf(comparison)},
             {"trial", nameOf(comparison.trial)},
             {"trials", comparison.trialCount},
             {"samples", dataset.samples.empty() ? Json() : Json(dataset.samples.size())},
             {"by_sample", samples},
             {"unreadable", dataset.unreadable},
             {"set_aside", Json::array()},
             {"tensors", tensors},
             {"ranking", ranking},
             {"fused_away", comparison.fusedAway},
             {"unpaired", comparison.unpaired},
             {"delegated", comparison.delegated},
             {"assumed_dims", comparison.assumedDims},
             {"reproducer", textOrNull(reproducer)}});
}

}  // namespace irscope::cli
