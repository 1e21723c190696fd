#include <algorithm>
#include <filesystem>

#include "app/cli/json.h"
#include "app/cli/run_options.h"
#include "app/cli/table.h"
#include "core/compiler/codegen/schedule.h"
#include "core/compiler/support/error.h"
#include "core/runtime/comparison.h"
#include "core/runtime/tensor_files.h"

namespace irscope::cli {
namespace {

/// JSON has no infinity.
double finite(double value) { return std::min(value, std::numeric_limits<double>::max()); }

Json toJson(const TensorComparison& tensor) {
  return {{"name", tensor.name},
          {"node", tensor.nodeName},
          {"op", tensor.op},
          {"shape", tensor.shape},
          {"ok", tensor.ok},
          {"max_abs", finite(tensor.maxAbs)},
          {"relative_error", finite(tensor.relativeError)},
          {"cosine", tensor.cosine},
          {"worst_channel", tensor.worstChannel ? Json(*tensor.worstChannel) : Json()},
          {"bad_channels", tensor.badChannels},
          {"note", tensor.note}};
}

Json toJson(const Comparison& comparison) {
  Json first;
  if (comparison.firstDivergence) {
    const TensorComparison& tensor = comparison.tensors[*comparison.firstDivergence];
    first = {{"node", tensor.nodeName}, {"op", tensor.op}, {"tensor", tensor.name}};
  }
  Json tensors = Json::array();
  for (const TensorComparison& tensor : comparison.tensors) tensors.push_back(toJson(tensor));
  return {{"match", !comparison.firstDivergence},
          {"first_divergence", first},
          {"tensors", tensors},
          {"fused_away", comparison.fusedAway},
          {"unpaired", comparison.unpaired},
          {"delegated", comparison.delegated},
          {"assumed_dims", comparison.assumedDims}};
}

void printTable(const Comparison& comparison) {
  Table table({"", "tensor", "op", "shape", ">max abs", ">relative", ">cosine", "note"});
  for (const TensorComparison& tensor : comparison.tensors) {
    table.add({tensor.ok ? "ok" : "BAD", tensor.name, tensor.op, toString(tensor.shape),
               cat(tensor.maxAbs), cat(tensor.relativeError), fixed(tensor.cosine, 6),
               tensor.note});
  }
  table.print();
}

void printVerdict(const Comparison& comparison) {
  const int64_t count = std::ssize(comparison.tensors);
  if (comparison.firstDivergence) {
    const TensorComparison& first = comparison.tensors[*comparison.firstDivergence];
    std::cout << cat("Mismatch in ",
                     std::ranges::count(comparison.tensors, false, &TensorComparison::ok), " of ",
                     counted(count, "tensor"), ". The first is '", first.name, "', from ", first.op,
                     " '", first.nodeName, "': ", first.note, ".\n");
  } else {
    std::cout << cat("Match: ", counted(count, "tensor"), " compared.\n");
  }
  if (!comparison.fusedAway.empty() || !comparison.unpaired.empty()) {
    std::cout << cat("Not compared: ", comparison.fusedAway.size(), " fused away, ",
                     comparison.unpaired.size(), " on one side only (--json names them).\n");
  }
  printCaveats(comparison.assumedDims, comparison.delegated);
}

std::string describe(const RunSpec& run) {
  return cat(run.timeline->paths().front(), " at ", run.timeline->headers()[run.stage].name, " on ",
             nameOf(run.engine));
}

class Compare : public Command {
 public:
  void declare(Flags& flags) override {
    options_.declare(flags);
    flags.add("--against", against_,
              "The reference: ort, reference, a stage, a .npz, or a folder of .npy or .pb files");
    flags.add("--tolerance", tolerance_, "The relative error to allow (default: by precision)");
  }

  Exit run(const Request& request) override {
    const ComparisonRequest asked = toComparison(request);
    const Comparison comparison = compareRuns(asked);
    if (request.json) {
      printJson(toJson(comparison));
    } else {
      printTable(comparison);
      std::cout << cat('\n', describe(asked.a), ", against ",
                       asked.expected ? against_ : describe(asked.b), ".\n");
      printVerdict(comparison);
    }
    return comparison.firstDivergence ? Exit::Finding : Exit::Fine;
  }

 private:
  ComparisonRequest toComparison(const Request& request) const {
    if (request.files.empty() || request.files.size() > 2) fail("compare takes one model or two");
    if (tolerance_ && !(*tolerance_ >= 0)) fail("--tolerance cannot be negative");
    const TimelinePtr timeline = openModel(request.files[0], request.options);
    ComparisonRequest asked{.a = {timeline, request.stageIn(*timeline), options_.engine()},
                            .seed = options_.seed(),
                            .tolerance = tolerance_,
                            .threads = options_.threads()};
    const ModulePtr module = requireStage(*timeline, asked.a.stage)->module;
    asked.inputs = options_.readInputs(*module);

    const bool hasOther = request.files.size() == 2;
    if (namesFiles(*timeline)) {
      if (hasOther) fail("compare takes a second model or saved tensors, not both");
      useSavedTensors(asked, *module);
      return asked;
    }
    asked.b = {hasOther ? openModel(request.files[1], request.options) : timeline, 0,
               options_.engine()};
    if (namesEngine()) {
      asked.b.engine = parseEngineKind(against_);
    } else if (!against_.empty()) {
      asked.b.stage = asked.b.timeline->findStage(against_);
    } else if (hasOther) {
      asked.b.stage = request.stageIn(*asked.b.timeline);
    }
    return asked;
  }

  bool namesEngine() const {
    return against_ == nameOf(EngineKind::Ort) || against_ == nameOf(EngineKind::Reference);
  }

  bool namesFiles(const Timeline& timeline) const {
    const auto& stages = timeline.headers();
    const bool namesStage =
        std::ranges::find(stages, against_, &StageHeader::name) != stages.end() ||
        against_.find_first_not_of("0123456789") == std::string::npos;
    if (namesStage || namesEngine()) return false;
    std::error_code ignored;
    return against_.find_first_of("./") != std::string::npos ||
           std::filesystem::exists(against_, ignored);
  }

  /// Inputs that were saved with the rest are used too, unless the user gave others.
  void useSavedTensors(ComparisonRequest& asked, const Module& module) const {
    asked.expected = withModelNames(readTensors(against_), module);
    for (const NamedValue& input : scheduleOf(module, FusedGroups::Keep).inputs) {
      const auto saved = asked.expected->find(input.name);
      if (saved != asked.expected->end()) asked.inputs.insert(*saved);
    }
  }

  RunOptions options_;
  std::string against_;
  std::optional<double> tolerance_;
};

const Registration<Compare> registration{"compare",
                                         "Compare every tensor of a model with a reference"};

}  // namespace
}  // namespace irscope::cli
