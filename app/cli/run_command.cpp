#include <algorithm>

#include "app/cli/json.h"
#include "app/cli/progress_line.h"
#include "app/cli/run_options.h"
#include "app/cli/table.h"
#include "core/compiler/support/error.h"
#include "core/compiler/support/files.h"
#include "core/compiler/support/stopwatch.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/profile.h"

namespace irscope::cli {
namespace {

struct Report {
  EngineKind engine = EngineKind::Compiled;
  bool isOptimised = false;
  std::string stage;
  std::map<std::string, int64_t> assumedDims;
  std::vector<NamedTensor> outputs;
  std::vector<std::string> delegated;
  double medianMilliseconds = 0;
  double compileMilliseconds = 0;
  RunProfile profile;
};

Json toJson(const Report& report) {
  Json outputs = Json::array();
  for (const auto& [name, tensor] : report.outputs) {
    outputs.push_back(
        {{"name", name}, {"shape", tensor.shape()}, {"dtype", nameOf(tensor.dtype())}});
  }
  return {{"engine", nameOf(report.engine)},
          {"stage", report.stage},
          {"outputs", outputs},
          {"delegated", report.delegated},
          {"assumed_dims", report.assumedDims},
          {"median_ms", report.medianMilliseconds},
          {"compile_ms", report.compileMilliseconds}};
}

void printSlowest(const RunProfile& profile) {
  constexpr size_t kListed = 10;
  std::vector<KernelProfile> kernels = profile.kernels;
  std::ranges::stable_sort(kernels, std::greater(), &KernelProfile::milliseconds);
  kernels.resize(std::min(kernels.size(), kListed));
  std::cout << cat("\nThe slowest of ", counted(profile.kernels.size(), "kernel"), ":\n");
  Table table({"kernel", "ops", ">ms", ">share", ">MACs", ">GFLOP/s", "implementation"});
  for (const KernelProfile& kernel : kernels) {
    table.add({kernel.name, kernel.ops, fixed(kernel.milliseconds, 3),
               percent(kernel.milliseconds / profile.milliseconds()),
               kernel.macs > 0 ? metric(kernel.macs) : "",
               kernel.macs > 0 ? fixed(kernel.gigaflops(), 1) : "", kernel.implementation});
  }
  table.print();
}

void print(const Report& report) {
  Table table({"output", "type", ">min", ">max"});
  for (const auto& [name, tensor] : report.outputs) {
    std::vector<std::string> row{name, typeText(tensor), "", ""};
    if (isNumeric(tensor.dtype()) && tensor.size() > 0) {
      const std::vector<double> values = tensor.toDoubles();
      const bool hasNaN =
          std::ranges::any_of(values, [](double value) { return std::isnan(value); });
      row[2] = hasNaN ? "NaN" : cat(std::ranges::min(values));
      row[3] = hasNaN ? "NaN" : cat(std::ranges::max(values));
    }
    table.add(row);
  }
  table.print();
  std::cout << cat("\nStage ", report.stage, " on ", nameOf(report.engine), ": ",
                   fixed(report.medianMilliseconds, 2), " ms a run, ",
                   fixed(report.compileMilliseconds, 0), " ms to compile.\n");
  if (report.engine == EngineKind::Ort && !report.isOptimised) {
    std::cout << "Its graph optimisations were off; --ort-optimise switches them on.\n";
  }
  printCaveats(report.assumedDims, report.delegated);
  if (report.profile.milliseconds() > 0) printSlowest(report.profile);
}

class Run : public Command {
 public:
  void declare(Flags& flags) override {
    options_.declare(flags);
    flags.add("--output", output_, "Save the outputs as a .npz, or the only one as a .npy");
    flags.add("--repeat", repeat_, 1, "How many runs to time after the first (default 1)");
    flags.add("--ort-optimise", optimise_, "With --engine ort: let it rewrite the graph for speed");
    flags.add("--profile", profile_, "Save each kernel's time as a JSON trace for Perfetto");
  }

  Exit run(const Request& request) override {
    check(request);
    const Report report = measure(request);
    if (!output_.empty()) writeTensors(output_, report.outputs);
    if (!profile_.empty()) writeFileAtomically(profile_, traceOf(report.profile));
    if (request.json) {
      printJson(toJson(report));
    } else {
      print(report);
    }
    return Exit::Fine;
  }

 private:
  Report measure(const Request& request) const {
    const ProgressLine line;
    TimelinePtr timeline = openModel(request.files[0], request.options);
    const size_t stage = stageFor(request, *timeline);
    const Stopwatch passes;
    ModulePtr module = requireStage(*timeline, stage)->module;
    RunSpec run{timeline, stage, options_.engine()};
    EngineOptions engineOptions{.threads = options_.threads(), .optimise = optimise_};
    if (run.engine == EngineKind::Compiled) {
      engineOptions.weights = takeWeights(module);
      run.module = module;
    }
    const auto engine = makeEngine(std::exchange(run, {}), std::move(engineOptions));
    Report report{.engine = options_.engine(),
                  .isOptimised = optimise_,
                  .stage = timeline->headers()[stage].name,
                  .compileMilliseconds = passes.milliseconds()};
    timeline.reset();  // Its stages hold the weights too.

    const NamedTensors given = options_.readInputs(*module);
    const int64_t count = repeat_.value_or(1);
    report.assumedDims = withSizesThatRun(SizeGuess::Usual, [&](SizeGuess guess) {
      const ModelInputs inputs =
          completeInputs(*module, given, options_.seed(), Trial::Mixed, guess);
      try {
        report.medianMilliseconds = median(engine->time(inputs.tensors, count, line.progress()));
        report.outputs = engine->outputs();
        if (!profile_.empty()) {
          report.profile = profileRuns(*engine, inputs.tensors, count, line.progress());
        }
      } catch (const Error& error) {
        failWithAssumptions(error, inputs);
      }
      return inputs.assumedDims;
    });
    report.delegated = delegatedOpTypes(*engine);
    report.compileMilliseconds += engine->compileMilliseconds();
    return report;
  }

  void check(const Request& request) const {
    if (request.files.size() != 1) fail("run takes one model");
    for (const std::string& path : {output_, profile_}) {
      if (isSameFile(path, request.files[0]) || options_.reads(path)) {
        fail(path, ": this run reads that file, so it will not write to it");
      }
    }
    if (optimise_ && options_.engine() != EngineKind::Ort)
      fail("--ort-optimise needs --engine ort");
    if (!profile_.empty() && options_.engine() == EngineKind::Ort) {
      fail("--profile times our own kernels, so it needs another engine than ort");
    }
  }

  /// ONNX Runtime is the second opinion, so it gets the file as it is.
  size_t stageFor(const Request& request, const Timeline& timeline) const {
    if (request.stage.empty()) {
      return options_.engine() == EngineKind::Ort ? 0 : timeline.lastGraphStage();
    }
    // The lowered stages show what `compiled` makes of the last graph.
    const size_t stage = timeline.findStage(request.stage);
    if (stage > timeline.lastGraphStage() && options_.engine() != EngineKind::Compiled) {
      fail("only the compiled engine runs ", timeline.headers()[stage].name,
           "; the last stage for ", nameOf(options_.engine()), " is ",
           timeline.headers()[timeline.lastGraphStage()].name);
    }
    return std::min(stage, timeline.lastGraphStage());
  }

  RunOptions options_;
  std::string output_;
  std::string profile_;
  std::optional<int64_t> repeat_;
  bool optimise_ = false;
};

const Registration<Run> registration{"run", "Run a model on the CPU, and time it"};

}  // namespace
}  // namespace irscope::cli
