#include <algorithm>

#include "app/cli/json.h"
#include "app/cli/progress_line.h"
#include "app/cli/run_options.h"
#include "app/cli/table.h"
#include "core/platform/files.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/session/run.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

Json toJson(const std::vector<NamedTensor>& tensors) {
  Json list = Json::array();
  for (const auto& [name, tensor] : tensors)
    list.push_back({{"name", name}, {"shape", tensor.shape()}, {"dtype", nameOf(tensor.dtype())}});
  return list;
}

Json toJson(const RunReport& report) {
  return {{"engine", report.engine->name},
          {"engine_version", report.engineVersion.empty() ? IRSCOPE_VERSION : report.engineVersion},
          {"stage", report.stage},
          {"outputs", toJson(report.outputs)},
          {"tensors", toJson(report.tensors)},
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
    table.add({kernel.label, kernel.ops, fixed(kernel.milliseconds, 3),
               percent(kernel.milliseconds / profile.milliseconds()),
               kernel.macs > 0 ? metric(kernel.macs) : "",
               kernel.macs > 0 ? fixed(kernel.gigaflops(), 1) : "", kernel.implementation});
  }
  table.print();
}

/// The outputs, then the other tensors that were asked for.
std::vector<NamedTensor> tensorsOf(const RunReport& report) {
  std::vector<NamedTensor> all = report.outputs;
  for (const NamedTensor& inner : report.tensors)
    if (std::ranges::count(report.outputs, inner.name, &NamedTensor::name) == 0)
      all.push_back(inner);
  return all;
}

void print(const RunReport& report, bool isOptimised) {
  Table table({report.tensors.empty() ? "output" : "tensor", "type", ">min", ">max"});
  for (const auto& [name, tensor] : tensorsOf(report)) {
    std::vector<std::string> row{name, typeText(tensor), "", ""};
    if (isNumeric(tensor.dtype()) && tensor.size() > 0) {
      const std::vector<double> values = tensor.toDoubles();
      const bool hasNaN = holdsNan(tensor);
      row[2] = hasNaN ? "NaN" : cat(std::ranges::min(values));
      row[3] = hasNaN ? "NaN" : cat(std::ranges::max(values));
    }
    table.add(row);
  }
  table.print();
  std::cout << cat("\nStage ", report.stage, " on ", report.engine->name,
                   report.engineVersion.empty() ? "" : " ", report.engineVersion, ": ",
                   fixed(report.medianMilliseconds, 2), " ms a run, ",
                   fixed(report.compileMilliseconds, 0), " ms to compile.\n");
  if (!report.compiledBy.empty()) {
    std::cout << "The stage is as " << report.compiledBy << " wrote it.\n";
  } else if (report.engine->isOrt && !isOptimised) {
    std::cout << "Its graph optimisations were off; --ort-optimise switches them on.\n";
  }
  if (!report.engine->caveat.empty()) std::cout << report.engine->caveat << '\n';
  printCaveats(report.assumedDims, report.delegated);
  if (report.profile.milliseconds() > 0) printSlowest(report.profile);
}

class Run : public Command {
 public:
  void declare(Flags& flags) override {
    options_.declare(flags);
    flags.add("--output", output_, "Save the outputs as a .npz, or the only one as a .npy");
    flags.add("--tensor", tensors_.names,
              "Also give this inner tensor, by its name or its node's; repeatable");
    flags.add("--all-tensors", tensors_.all, "Also give every inner tensor");
    flags.add("--repeat", repeat_, 1, "How many runs to time after the first (default 1)");
    flags.add("--ort-optimise", optimise_, "With --engine ort: let it rewrite the graph for speed");
    flags.add("--profile", profile_, "Save each kernel's time as a JSON trace for Perfetto");
  }

  Exit run(const Request& request) override {
    check(request);
    const RunReport report = measure(request);
    if (!options_.settings(request).files.empty()) warnOfGeneratedInputs(report.generatedInputs);
    if (!output_.empty()) writeTensors(output_, tensorsOf(report));
    if (!profile_.empty()) writeFileAtomically(profile_, traceOf(report.profile));
    if (request.json) printJson(toJson(report));
    if (request.text) print(report, optimise_);
    return Exit::Fine;
  }

 private:
  RunReport measure(const Request& request) const {
    RunRequest asked{.timeline = openModel(request.files[0], request.options),
                     .stage = request.stage,
                     .engine = options_.engine(),
                     .settings = options_.settings(request),
                     .repeats = repeat_.value_or(1),
                     .optimises = optimise_,
                     .timesKernels = !profile_.empty(),
                     .tensors = tensors_};
    warnOfIdleOptions(*asked.timeline);
    warnOfIdlePython(*asked.timeline, {asked.engine});
    if (asked.engine == nullptr) asked.engine = engineNamed(asked.timeline->defaultEngine());
    if (optimise_ && !asked.engine->isOrt) fail("--ort-optimise needs --engine ort");
    if (asked.timesKernels && (asked.engine->isOrt || asked.engine->needsPython())) {
      fail("--profile times our own kernels, so it needs another engine than ", asked.engine->name);
    }
    return runModel(std::move(asked), ProgressLine().progress());
  }

  void check(const Request& request) const {
    if (request.files.size() != 1) fail("run takes one model");
    for (const std::string& path : {output_, profile_}) {
      if (isSameFile(path, request.files[0]) || options_.reads(path)) {
        fail(path, ": this run reads that file, so it will not write to it");
      }
    }
  }

  RunOptions options_;
  std::string output_;
  std::string profile_;
  std::optional<int64_t> repeat_;
  WantedTensors tensors_;
  bool optimise_ = false;
};

const Registration<Run> kRunCommand{"run", "Run a model on the CPU, and time it"};

}  // namespace
}  // namespace irscope::cli
