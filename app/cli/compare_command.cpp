#include <algorithm>
#include <filesystem>
#include <iostream>

#include "app/cli/compare_output.h"
#include "app/cli/progress_line.h"
#include "app/cli/run_options.h"
#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/runtime/diagnosis/report.h"
#include "core/runtime/diagnosis/reproducer.h"
#include "core/session/compare.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

class Compare : public Command {
 public:
  void declare(Flags& flags) override {
    options_.declare(flags);
    flags.add("--dataset", dataset_,
              "Compare on each sample of this folder or array, and explain the worst");
    flags.add("--against", against_,
              "The reference: ort, reference, a stage, or saved tensors as for --inputs");
    flags.add("--tolerance", tolerance_, "The relative error to allow (default: by precision)");
    flags.add("--trials", trials_,
              "Generated inputs to try: a count, or some of "
              "mixed,positive,negative,zero,masked,far,wide (default: all)");
    flags.add("--bisect", bisect_, "Find the first bad pass, and the rewrite in it");
    flags.add("--all", listsAll_, "List every tensor, and every node of a fix");
    flags.add("--local", local_, "Has no effect: every node's own error is always measured");
    flags.add("--channels", detailed_, "List the error of each channel of this tensor; repeatable");
    flags.add("--reproducer", reproducer_,
              "Write the smallest subgraph that fails to this new folder");
    flags.add("-o,--output", report_, "Write a self-contained .html report");
    flags.add("--dump-layout", savedLayout_,
              "Of saved tensors: nchw or nhwc (default: recognised)");
    flags.add("--dump-dtype", savedType_, "Of raw files: f32, f16, i8, u8… (default: recognised)");
    flags.add("--dump-scale", savedScales_,
              "[NAME=]SCALE[,ZERO] of quantised saved tensors (default: fitted); repeatable");
  }

  Exit run(const Request& request) override {
    check(request);
    if (local_)
      std::cerr << "irscope: --local changes nothing, as every node's own error is measured\n";
    const Diagnosis diagnosis = diagnose(request, ProgressLine().progress());
    const bool matches = diagnosis.comparison.matches();
    const std::string written = !matches && !reproducer_.empty() ? reproduce(diagnosis) : "";

    if (request.json) printDiagnosisAsJson(diagnosis, written.empty() ? "" : reproducer_, sampled_);
    if (request.text) {
      printSamples(sampled_);
      printDiagnosis(diagnosis, listsAll_);
      std::cout << written;
    }
    return matches ? Exit::Fine : Exit::Finding;
  }

 private:
  void check(const Request& request) const {
    if (request.files.empty() || request.files.size() > 2) fail("compare takes one model or two");
    if (tolerance_ && !(*tolerance_ >= 0)) fail("--tolerance cannot be negative");
    if (!dataset_.empty() && !trials_.empty())
      fail("--trials are generated inputs, so they cannot go with --dataset");
    if (!reproducer_.empty()) checkFolderIsFree(reproducer_);
    if (report_.empty()) return;
    const auto isReport = [&](const std::string& path) { return isSameFile(path, report_); };
    if (options_.reads(report_) || isReport(against_) ||
        std::ranges::any_of(request.files, isReport)) {
      fail(report_, ": this run reads that file, so it will not write to it");
    }
    if (!report_.ends_with(".html") && !report_.ends_with(".htm")) {
      fail(report_, ": a report is a web page, so its name must end in .html");
    }
  }

  Diagnosis diagnose(const Request& request, const Progress& progress) {
    if (!dataset_.empty()) sampled_ = compareOnDataset(toComparison(request), dataset_, progress);
    Diagnosis diagnosis =
        dataset_.empty() ? compare(toComparison(request), progress) : sampled_.worst;
    const Comparison& comparison = diagnosis.comparison;
    if (!diagnosis.request.inputs.empty()) warnOfGeneratedInputs(comparison.generatedInputs);
    for (const std::string& name : detailed_) {
      if (std::ranges::count(comparison.tensors, name, &TensorComparison::name) == 0) {
        fail("--channels: no tensor '", name, "' was compared");
      }
    }
    if (bisect_ && canBisect(diagnosis.request, comparison)) {
      diagnosis.bisection = bisect(diagnosis.request, comparison, progress);
    }
    if (bisect_ && !diagnosis.bisection && !comparison.matches() && comparison.direct)
      std::cerr << "irscope: --bisect has nothing to go by, as direct runs show no difference that "
                   "repeats\n";
    if (bisect_ && comparison.cuts)
      std::cerr << "irscope: --bisect changes nothing here, as a vendor's passes cannot be run one "
                   "by one\n";
    diagnosis.fix = findPrecisionFix(diagnosis.request, comparison, progress);
    if (!report_.empty()) writeFileAtomically(report_, htmlReport(diagnosis, progress));
    return diagnosis;
  }

  /// Gives a line that says what was written. The comparison stands even if nothing can be.
  std::string reproduce(const Diagnosis& diagnosis) const {
    try {
      return saveReproducer(diagnosis, reproducer_, ProgressLine().progress()) + ".\n";
    } catch (const NoReproducer& error) {
      std::cerr << "irscope: " << error.what() << '\n';
      return {};
    }
  }

  CompareRequest toComparison(const Request& request) const {
    CompareRequest asked{.timeline = openModel(request.files[0], request.options),
                         .stage = request.stage,
                         .engine = options_.engine(),
                         .otherModel = request.files.size() == 2 ? request.files[1] : "",
                         .otherOptions = request.otherOptions,
                         .settings = options_.settings(request),
                         .detailed = {detailed_.begin(), detailed_.end()}};
    warnOfIdleOptions(*asked.timeline);
    asked.settings.tolerance = tolerance_;
    asked.settings.savedFormat = savedFormat();
    if (!trials_.empty()) asked.settings.trials = parseTrials(trials_);
    if (namesFiles(*asked.timeline)) {
      if (dumps::endsWithAny(against_, {".onnx", ".tflite", ".pt2"}) && asked.otherModel.empty()) {
        fail(against_,
             ": --against takes saved tensors; give a reference model as the second file");
      }
      asked.savedTensors = against_;
    } else if (!savedLayout_.empty() || !savedType_.empty() || !savedScales_.empty()) {
      fail(
          "--dump-layout, --dump-dtype and --dump-scale describe saved tensors, so they need "
          "--against with a path");
    } else {
      asked.referenceEngine = findEngine(against_);
      asked.referenceStage = asked.referenceEngine ? "0" : against_;
    }
    warnOfIdlePython(*asked.timeline, {asked.engine, asked.referenceEngine});
    return asked;
  }

  SavedFormat savedFormat() const {
    SavedFormat format;
    if (!savedLayout_.empty()) {
      if (savedLayout_ != "nchw" && savedLayout_ != "nhwc") {
        fail("--dump-layout takes nchw or nhwc, not '", savedLayout_, '\'');
      }
      format.channelsLast = savedLayout_ == "nhwc";
    }
    if (!savedType_.empty()) {
      format.rawType = parseDType(savedType_).value_or(DType::Unknown);
      if (!isNumeric(format.rawType)) {
        fail("--dump-dtype takes a type of number, such as f32, f16, i8 or u8, not '", savedType_,
             '\'');
      }
    }
    for (const std::string& scale : savedScales_) addQuantisation(format, scale);
    return format;
  }

  bool namesFiles(const Timeline& timeline) const {
    const auto& stages = timeline.headers();
    const bool namesStage =
        std::ranges::find(stages, against_, &StageHeader::name) != stages.end() ||
        against_.find_first_not_of("0123456789") == std::string::npos;
    if (namesStage || findEngine(against_)) return false;
    std::error_code ignored;
    return against_.find_first_of("./") != std::string::npos ||
           std::filesystem::exists(against_, ignored);
  }

  RunOptions options_;
  std::string dataset_;
  DatasetComparison sampled_;
  std::string against_;
  std::optional<double> tolerance_;
  std::string trials_;
  bool bisect_ = false;
  bool local_ = false;
  bool listsAll_ = false;
  std::vector<std::string> detailed_;
  std::string reproducer_;
  std::string report_;
  std::string savedLayout_;
  std::string savedType_;
  std::vector<std::string> savedScales_;
};

const Registration<Compare> kCompareCommand{"compare",
                                            "Compare every tensor of a model with a reference"};

}  // namespace
}  // namespace irscope::cli
