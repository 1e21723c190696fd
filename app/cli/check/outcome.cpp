#include "app/cli/check/outcome.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "app/cli/invocation.h"
#include "core/platform/files.h"
#include "core/platform/installation.h"
#include "core/platform/process.h"
#include "core/platform/scratch_folder.h"
#include "core/support/error.h"
#include "core/support/stopwatch.h"

namespace irscope::cli {
namespace {

std::vector<std::string> commandFor(const Outcome& outcome, const std::string& jsonFile,
                                    const std::string& python, int threads) {
  const Gate& gate = *outcome.gate;
  const auto gives = [&](std::string_view flag) {
    return std::ranges::any_of(gate.options, [&](const auto& each) { return each.first == flag; });
  };
  std::vector<std::string> command{programPath(), gate.subcommand, "--save-json=" + jsonFile};
  const bool runs =
      std::ranges::count(flagsOf(gate.subcommand), "--threads", &DeclaredFlag::name) > 0;
  if (runs && !gives("--threads")) command.push_back(cat("--threads=", threads));
  if (!python.empty() && (gives("--toolchain") || gives("--engine") || gives("--against")))
    command.push_back("--python=" + python);
  std::ranges::move(gate.argumentsFor(outcome.file), std::back_inserter(command));
  return command;
}

/// The last message among what a subcommand printed; empty if there is none.
std::string lastMessageIn(const std::string& report) {
  constexpr std::string_view kPrefix = "irscope: ";
  std::string message;
  for (const std::string_view line : absl::StrSplit(report, '\n'))
    if (line.starts_with(kPrefix)) message = line.substr(kPrefix.size());
  return message;
}

/// Notes the figures in `outcome`, and gives a sentence for each limit that they break.
std::vector<std::string> takeMeasures(Outcome& outcome, const Json& report) {
  const Gate& gate = *outcome.gate;
  std::vector<std::string> figures;
  std::vector<std::string> broken;
  for (const Measure& measure : allMeasures()) {
    if (measure.subcommand != gate.subcommand) continue;
    const Json value = report.value(std::string(measure.key), Json());
    const auto limit = gate.limits.find(&measure);
    if (!value.is_number()) {
      if (limit != gate.limits.end()) broken.push_back(cat(measure.title, ": there is no figure"));
      continue;
    }
    const auto number = value.get<double>();
    outcome.measures[std::string(measure.key)] = value;
    figures.push_back(cat(measure.title, ": ", measure.format(number)));
    if (limit != gate.limits.end() &&
        (measure.isBetterLow() ? number > limit->second : number < limit->second))
      broken.push_back(cat(figures.back(), measure.isBetterLow() ? " (at most " : " (at least ",
                           measure.format(limit->second), ')'));
  }
  outcome.summary = join(figures, ", ");
  return broken;
}

/// What makes a gate's figures mean nothing, though they may be within its limits.
std::string voidOf(const Gate& gate, const Json& report) {
  const Json::json_pointer refusal("/refusal/message");
  if (report.contains(refusal))
    return cat("the toolchain refuses it: ", report.at(refusal).get<std::string>());
  if (const auto unsized = report.value("unsized_buffers", int64_t{0}); unsized > 0)
    return cat("the peak is not known, as it leaves out ", counted(unsized, "buffer"),
               " of unknown size");
  // No partition at all is within any `max_partitions`, and is not what its author meant.
  const bool expectsOne = std::ranges::any_of(gate.limits, [](const auto& limit) {
    return limit.first->key == "partition_count" && limit.second > 0;
  });
  return expectsOne && report.at("partition_count") == 0 ? "no op is on the accelerator" : "";
}

void judge(Outcome& outcome, const Json& report, bool hasFinding) {
  std::vector<std::string> broken = takeMeasures(outcome, report);
  if (std::string cause = voidOf(*outcome.gate, report); !cause.empty())
    broken = {std::move(cause)};
  if (report.contains("verdict")) {
    outcome.measures["verdict"] = report.at("verdict");
    outcome.summary = report.at("summary");
  } else if (!broken.empty()) {
    outcome.summary = join(broken, ", ");
  } else if (hasFinding) {
    outcome.summary = lastMessageIn(outcome.report);
  }
  outcome.status =
      hasFinding || !broken.empty() ? Outcome::Status::Failed : Outcome::Status::Passed;
}

void runProcess(Outcome& outcome, const std::string& python, int threads) {
  const ScratchFolder scratch;
  const std::string jsonFile = scratch.file("report.json");
  const std::chrono::seconds patience(outcome.gate->timeoutSeconds);
  Process process(commandFor(outcome, jsonFile, python, threads), Process::Output::Log);
  const bool hasEnded = process.awaitAnswer(Process::Clock::now() + patience, Progress::none());
  const std::string end = process.stop(hasEnded ? patience : std::chrono::seconds());
  outcome.report = process.takeLog();
  if (!hasEnded)
    fail("it was stopped after ", patience.count(), " s; the key timeout allows longer");
  if (!end.starts_with("exit status")) fail("irscope was ended by a signal (", end, ')');
  if (!pathExists(jsonFile)) {
    const std::string message = lastMessageIn(outcome.report);
    fail(message.empty() ? "irscope ended with " + end : message);
  }
  judge(outcome, Json::parse(MappedFile::open(jsonFile)->bytes()), end != "exit status 0");
}

}  // namespace

std::string_view nameOf(Outcome::Status status) {
  if (status == Outcome::Status::Passed) return "passed";
  return status == Outcome::Status::Failed ? "failed" : "error";
}

void runGate(Outcome& outcome, const std::string& python, int threads) {
  const Stopwatch stopwatch;
  try {
    runProcess(outcome, python, threads);
  } catch (const std::exception& error) {
    outcome.status = Outcome::Status::Error;
    outcome.summary = error.what();
  }
  outcome.summary = oneLine(outcome.summary);
  outcome.seconds = stopwatch.milliseconds() / 1000;
}

}  // namespace irscope::cli
