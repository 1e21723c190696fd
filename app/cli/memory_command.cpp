#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/memory.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

constexpr size_t kListedAtPeak = 10;

std::string nameOfStep(const Module& module, const MemoryReport& report, size_t step) {
  return step < report.steps.size() ? module.node(report.steps[step]).name : "";
}

void printAsJson(const Module& module, const MemoryReport& report) {
  Json lifetimes = Json::array();
  for (const Buffer& buffer : report.buffers)
    lifetimes.push_back({{"node", module.node(buffer.node).name},
                         {"bytes", buffer.bytes},
                         {"offset", buffer.offset},
                         {"first_step", buffer.firstStep},
                         {"last_step", buffer.lastStep}});
  printJson({{"buffers", report.buffers.size()},
             {"total_bytes", report.totalBytes},
             {"peak_live_bytes", report.peakLiveBytes},
             {"planned_bytes", report.plannedBytes},
             {"peak_at", nameOfStep(module, report, report.peakStep)},
             {"explicit_allocation", report.explicitAllocation},
             {"unsized_buffers", report.unsized.size()},
             {"lifetimes", lifetimes}});
}

void printPeak(const Module& module, const MemoryReport& report) {
  std::vector<Buffer> live = report.buffers;
  std::erase_if(live, [&](const Buffer& buffer) {
    return buffer.firstStep > report.peakStep || buffer.lastStep < report.peakStep;
  });
  std::ranges::stable_sort(live, std::greater(), &Buffer::bytes);
  std::cout << cat("\nAt the peak, in ", describe(module.node(report.steps[report.peakStep])), ", ",
                   counted(live.size(), "buffer"), " live. The largest:\n");
  live.resize(std::min(live.size(), kListedAtPeak));
  Table table({"buffer", ">size", "from", "to"});
  for (const Buffer& buffer : live)
    table.add({labelOf(module.node(buffer.node)), byteSize(buffer.bytes),
               nameOfStep(module, report, buffer.firstStep),
               nameOfStep(module, report, buffer.lastStep)});
  table.print();
}

void printAsText(const Module& module, const MemoryReport& report) {
  const auto amount = [](int64_t bytes) { return cat(byteSize(bytes), " (", bytes, " bytes)\n"); };
  if (!report.explicitAllocation)
    std::cout << "This stage allocates nothing itself, so each op's result counts as a buffer.\n";
  std::cout << cat("buffers     ", report.buffers.size(), "\nno reuse    ",
                   amount(report.totalBytes), "peak live   ", amount(report.peakLiveBytes),
                   "one arena   ", amount(report.plannedBytes));
  if (!report.unsized.empty())
    std::cout << cat(
        "Left out, for want of a static size: ", counted(report.unsized.size(), "buffer"),
        ", first ", describe(module.node(report.unsized[0])), ".\n");
  if (report.peakLiveBytes > 0) printPeak(module, report);
}

/// Code runs in the memory that plan-memory gave it.
size_t stageFor(const Request& request, const Timeline& timeline) {
  const size_t asked = request.stageIn(timeline);
  const bool isCode = timeline.headers()[asked].level >= Level::Llvm;
  return request.stage.empty() || isCode ? timeline.firstStageOf(Phase::PlanMemory).value_or(asked)
                                         : asked;
}

class MemoryCommand final : public Command {
 public:
  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open();
    const size_t index = stageFor(request, *timeline);
    const ModulePtr module = withTypes(requireStage(*timeline, index)->module);
    const MemoryReport report = analyzeMemory(*module);
    if (request.json) printAsJson(*module, report);
    if (request.text) printAsText(*module, report);
    return Exit::Fine;
  }
};

const Registration<MemoryCommand> kMemoryCommand{
    "memory", "Show buffer lifetimes and the peak of live memory"};

}  // namespace
}  // namespace irscope::cli
