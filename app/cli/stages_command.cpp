#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

std::string remark(const StageHeader& header, const Stage& stage) {
  if (stage.failed) return stage.error.empty() ? "failed" : "failed: " + stage.error;
  if (stage.truncated) return "cut off";
  if (header.skipped) return "skipped";
  return stage.changed ? "" : "no change";
}

class StagesCommand final : public Command {
 public:
  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open();
    const size_t asked = request.stageIn(*timeline);
    const bool stopsEarly = timeline->can(Can::Run) && !request.stage.empty();
    const size_t count = stopsEarly ? asked + 1 : timeline->size();

    Json stages = Json::array();
    Table table({">#", "stage", ">ops", ">dynamic", ""});
    bool passFailed = false;
    std::string stopped;
    for (size_t index = 0; index < count && !passFailed; ++index) {
      const StageHeader& header = timeline->headers()[index];
      const StagePtr stage = timeline->stage(index, Progress::none());
      if (stage->needsPins) {
        stopped = explainFailure(*stage);
        break;
      }
      stages.push_back({{"index", index},
                        {"name", header.name},
                        {"changed", stage->changed},
                        {"truncated", stage->truncated},
                        {"failed", stage->failed},
                        {"skipped", header.skipped},
                        {"rewrites", stage->history.rewrites.size()},
                        {"milliseconds", stage->milliseconds},
                        {"ops", stage->counts.byOp},
                        {"dynamic_ops", stage->counts.dynamic}});
      if (stage->failed) stages.back()["error"] = stage->error;

      table.add({cat(index), header.name, cat(stage->counts.ops),
                 hasTypes(*stage->module) ? cat(stage->counts.dynamic) : "-",
                 remark(header, *stage)});
      passFailed = stage->halted;
    }

    if (request.json)
      printJson({{"format", timeline->format()},
                 {"toolchain", toolchainOf(*timeline)},
                 {"stages", stages}});
    else
      table.print();
    if (const OutsideCompiler* compiler = timeline->outsideCompiler(); compiler && !request.json)
      std::cout << cat("\nThe passes of ", compiler->titleAndVersion(), ", for this processor.\n");
    if (!request.json && !stopped.empty()) std::cout << '\n' << stopped << '\n';
    return passFailed ? Exit::Finding : Exit::Fine;
  }
};

const Registration<StagesCommand> kStagesCommand{"stages", "List the stages, with their op counts"};

}  // namespace
}  // namespace irscope::cli
