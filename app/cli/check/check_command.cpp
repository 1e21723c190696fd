#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <ranges>
#include <thread>

#include "app/cli/check/baseline.h"
#include "app/cli/check/summaries.h"
#include "app/cli/common_arguments.h"
#include "app/cli/progress_line.h"
#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/runtime/engine.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

namespace fs = std::filesystem;

/// At any depth. Hidden folders and Python's environments hold other people's models.
std::set<std::string> modelsInFolder(const std::string& folder) {
  std::set<std::string> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code unreadable;
    if (name.starts_with('.') || name == "site-packages")
      entry.disable_recursion_pending();
    else if (dumps::endsWithAny(lowercase(name),
                                {".onnx", ".onnx.gz", ".tflite", ".tflite.gz", ".pt2"}) &&
             !entry->is_directory(unreadable))
      found.insert(entry->path().lexically_normal());
  }
  if (error) fail(folder, ": ", error.message());
  if (found.empty()) fail(folder, ": this folder holds no .onnx, .tflite or .pt2 file");
  return found;
}

std::vector<std::string> modelsIn(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code missing;  // It is that model's error.
    if (fs::is_directory(path, missing))
      std::ranges::copy(modelsInFolder(path), std::back_inserter(files));
    else
      files.push_back(path);
  }
  return files;
}

CheckReport planCheck(const std::vector<std::string>& files, const std::vector<Gate>& gates) {
  CheckReport report;
  std::set<std::string> seen;
  std::vector<std::string> ungated;
  for (const std::string& file : files) {
    const std::string model = fs::absolute(file).lexically_normal().lexically_relative(
        gates.front().folder.lexically_normal());
    if (!seen.insert(model).second) continue;
    const size_t before = report.outcomes.size();
    for (const Gate& gate : gates)
      if (gate.appliesTo(model))
        report.outcomes.push_back({.gate = &gate, .file = file, .model = asValidText(model)});
    if (report.outcomes.size() == before) ungated.push_back(file);
  }
  if (!ungated.empty()) report.notes.push_back(cat("No gate applies to ", listed(ungated), '.'));
  for (const Gate& gate : gates)
    if (std::ranges::count(report.outcomes, &gate, &Outcome::gate) == 0)
      report.notes.push_back(cat("The gate '", gate.name, "' applies to none of these models."));
  return report;
}

/// A size that no model has is probably misspelt.
void noteIdlePins(const Gate& gate, CheckReport& report) {
  for (const auto& [flag, value] : gate.options) {
    if (flag != "--dim-if-present" || !value) continue;
    const std::string name = value->substr(0, value->rfind('='));
    auto own = report.outcomes | std::views::filter([&](const Outcome& outcome) {
                 return outcome.gate == &gate && outcome.status != Outcome::Status::Error;
               });
    if (!own.empty() && std::ranges::all_of(own, [&](const Outcome& outcome) {
          return outcome.report.find(noteOnAbsentDim(name)) != std::string::npos;
        }))
      report.notes.push_back(
          cat("The gate '", gate.name, "' pins '", name, "', which none of its models has."));
  }
}

void runGates(std::vector<Outcome>& outcomes, int64_t mostJobs, const std::string& python) {
  const auto jobs = static_cast<int>(std::min<int64_t>(mostJobs, std::ssize(outcomes)));
  const ProgressLine line;
  std::mutex reporting;
  std::atomic<size_t> next = 0;
  double done = 0;
  const auto work = [&] {
    for (size_t index = next++; index < outcomes.size(); index = next++) {
      runGate(outcomes[index], python, std::max(threadsFor(0) / jobs, 1));
      const std::scoped_lock lock(reporting);
      line.progress().report(++done / static_cast<double>(outcomes.size()), "Checking");
    }
  };
  std::vector<std::jthread> workers(jobs);
  for (std::jthread& worker : workers) worker = std::jthread(work);
}

class CheckCommand final : public Command {
 public:
  bool takesFiles() const override { return false; }

  void declare(Flags& flags) override {
    flags.add("MODEL", paths_, "Models, or folders to search for them");
    flags.add("--gates", gatesFile_, "The TOML file of the gates (default: irscope.toml)");
    flags.add("--baseline", baselineFile_, "Also fail for what is worse than in this file");
    flags.add("--save-baseline", newBaseline_, "Write the results to this file, as a baseline");
    flags.add("--markdown", markdown_, "Write a summary to this file");
    flags.add("--junit", junit_, "Write JUnit XML to this file");
    flags.add("-j,--jobs", jobs_, 1, "How many checks to run at once (default: one a core)");
    flags.add("--python", python_, "The interpreter that has the gates' toolchains");
  }

  Exit run(const Request& request) override {
    if (paths_.empty()) fail("check needs models, or a folder of them; see irscope check --help");
    if (!pathExists(gatesFile_))
      fail(gatesFile_, ": there is no such file; --gates names the TOML file of the gates");
    const std::vector<Gate> gates = readGates(gatesFile_);
    const std::vector<std::string> files = modelsIn(paths_);
    checkOutputs(files);
    const auto baseline =
        baselineFile_.empty() ? std::nullopt : std::optional(Baseline(baselineFile_));
    CheckReport report = planCheck(files, gates);
    if (report.outcomes.empty()) fail(gatesFile_, ": none of its gates applies to these models");

    runGates(report.outcomes, jobs_.value_or(threadsFor(0)), python_);
    for (const Gate& gate : gates) noteIdlePins(gate, report);
    if (baseline) compareWith(*baseline, report);

    if (request.json) printJson(checkAsJson(report));
    if (request.text) printCheck(report);
    if (!markdown_.empty()) writeFileAtomically(markdown_, checkAsMarkdown(report));
    if (!junit_.empty()) writeFileAtomically(junit_, checkAsJUnit(report));
    if (!newBaseline_.empty()) writeFileAtomically(newBaseline_, Baseline::textOf(report.outcomes));
    return report.isFine() ? Exit::Fine : Exit::Finding;
  }

 private:
  /// Before the work, which may take long.
  void checkOutputs(std::vector<std::string> read) const {
    read.push_back(gatesFile_);
    std::set<fs::path> written;
    for (const std::string* path : {&markdown_, &junit_, &newBaseline_}) {
      if (path->empty()) continue;
      const auto isIt = [&](const std::string& other) { return isSameFile(*path, other); };
      if (std::ranges::any_of(read, isIt) || (path != &newBaseline_ && isIt(baselineFile_)))
        fail(*path, ": this check reads that file, so it will not write to it");
      const fs::path whole = fs::absolute(*path).lexically_normal();
      if (!written.insert(whole).second) fail(*path, ": two options would write that file");
      if (!pathExists(whole.parent_path())) fail(*path, ": there is no such folder");
    }
  }

  static void compareWith(const Baseline& baseline, CheckReport& report) {
    report.hasBaseline = true;
    for (Outcome& outcome : report.outcomes) baseline.compare(outcome);
    if (const auto missing = baseline.missingFrom(report.outcomes); !missing.empty())
      report.notes.push_back(cat("In the baseline, and not checked here: ", listed(missing), '.'));
  }

  std::vector<std::string> paths_;
  std::string gatesFile_ = "irscope.toml";
  std::string baselineFile_;
  std::string newBaseline_;
  std::string markdown_;
  std::string junit_;
  std::string python_;
  std::optional<int64_t> jobs_;
};

const Registration<CheckCommand> kCheckCommand{
    "check", "Run many models through the gates of one TOML file, for CI"};

}  // namespace
}  // namespace irscope::cli
