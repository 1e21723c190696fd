#include <iostream>

#include "app/cli/command.h"
#include "app/cli/partition_output.h"
#include "app/cli/progress_line.h"
#include "core/compiler/analysis/inference.h"
#include "core/support/error.h"
#include "core/support/lazy.h"

namespace irscope::cli {
namespace {

class PartitionCommand final : public Command {
 public:
  bool showsPlacement() const override { return true; }

  void declare(Flags& flags) override {
    flags.add("--fix", fixIds_,
              "Apply a fix by its id, or the best set of exact ones with 'exact'");
    flags.add("--no-check", skipsChecks_,
              "Do not run the model to measure the error of each rewrite");
    flags.add("--no-fixes", skipsFixes_,
              "Try no fixes; each takes a compilation by a vendor's toolchain");
    flags.add("--all-targets", allTargets_, "Compare the built-in targets");
    flags.add("--rejected", listsRejections_, "List each rule that each node breaks");
    flags.add("--max-partitions", maxPartitions_, 0,
              "Exit with 1 if there are more partitions than this");
    flags.add("--max-dynamic", maxDynamic_, 0, "Exit with 1 if more ops than this are dynamic");
  }

  Exit run(const Request& request) override {
    if (maxPartitions_ && allTargets_)
      fail("--max-partitions needs one --target, not --all-targets");
    const TimelinePtr timeline = request.open(fixIds_);
    if (!request.options.target && !allTargets_ && !timeline->observesPlacement())
      fail("partition needs --target, --all-targets, --report, or a --toolchain that places ops");
    // Partitions are of ops, so a lowered stage has those of the last graph.
    const size_t stage = std::min(request.stageIn(*timeline), timeline->lastGraphStage());
    const size_t placed = request.stage.empty() || stage < timeline->convertedStage()
                              ? timeline->placedStage()
                              : stage;
    if (timeline->observesPlacement() && (allTargets_ || placed != timeline->placedStage()))
      fail(allTargets_ ? "--all-targets" : "another --stage",
           " is for predictions; what is observed is of the stage ",
           timeline->headers()[timeline->placedStage()].name, " on one toolchain");
    const ModulePtr module = withTypes(requireStage(*timeline, stage)->module);

    if (const std::string caveat = caveatOf(*timeline, placed); !caveat.empty())
      std::cerr << "irscope: " << caveat << '\n';

    bool passes = true;
    if (allTargets_) {
      const auto outlooks = outlooksFor(
          *timeline, request.stage.empty() ? std::nullopt : std::optional(stage), Progress::none());
      if (request.json) printOutlooks(outlooks, true);
      if (request.text) printOutlooks(outlooks, false);
    } else {
      passes = report(timeline, stage, placed, request);
    }
    return passesGate("--max-dynamic", maxDynamic_, countOps(*module).dynamic) && passes
               ? Exit::Fine
               : Exit::Finding;
  }

 private:
  std::vector<CheckedFix> fixesFor(const Timeline& timeline) const {
    std::vector<CheckedFix> fixes;
    const bool canTell = timeline.options().reports.empty() || timeline.options().target;
    if (skipsFixes_ || !canTell) return fixes;
    const ProgressLine line;
    for (const Fix& fix : proposeFixes(timeline, line.progress()))
      fixes.push_back({fix, fix.rewrites && !skipsChecks_
                                ? std::optional(checkFix(timeline, fix.options, line.progress()))
                                : std::nullopt});
    return fixes;
  }

  /// False if the toolchain refuses the model, or there are too many partitions.
  bool report(const TimelinePtr& timeline, size_t stage, size_t placed,
              const Request& request) const {
    Report report = placementOf(timeline, placed, ProgressLine().progress());
    const Partitioning& placement = report.placement.value();
    Lazy<std::vector<CheckedFix>> found;  // Slow, so the report starts without them.
    const auto findFixes = [&] { return fixesFor(*timeline); };
    if (request.json) printPlacementAsJson(report, *found.compute(findFixes));
    if (request.text) {
      report.findings = collectFindings(*timeline, placement.observed ? placed : stage, &report);
      printPlacement(report, listsRejections_);
      const bool isAsked = placement.observed && placement.observed->reports.empty();
      if (const auto& fixes = *found.compute(findFixes); !fixes.empty())
        printFixes(fixes, isAsked);
      else if (isAsked && timeline->can(Can::Fix) && !skipsFixes_ && fixIds_.empty() &&
               placement.cpuLayers() > 0)
        std::cout << "\nNo fix helps by itself. --fix exact also tries them together.\n";
    }
    return passesGate("--max-partitions", maxPartitions_,
                      static_cast<int64_t>(placement.partitionCount())) &&
           !placement.isRefused();
  }

  std::vector<std::string> fixIds_;
  bool skipsChecks_ = false;
  bool skipsFixes_ = false;
  bool allTargets_ = false;
  bool listsRejections_ = false;
  std::optional<int64_t> maxPartitions_;
  std::optional<int64_t> maxDynamic_;
};

const Registration<PartitionCommand> kPartitionCommand{
    "partition", "Show what an accelerator takes, and why not the rest"};

}  // namespace
}  // namespace irscope::cli
