#include <array>

#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/ir/lookup.h"
#include "core/compiler/timeline/op_history.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

Json toJson(const Timeline& timeline, const HistoryStep& step) {
  constexpr std::array kEvidence{"record", "location", "structure"};
  Json nodes = Json::array();
  for (const TracedOp& op : step.ops) {
    Json& node = nodes.emplace_back(objectWithRoom(6));
    node["node"] = op.name;
    node["op"] = op.op;
    node["line"] = op.line > 0 ? Json(op.line) : Json();
    node["function"] = textOrNull(op.function);
    node["kernel"] = textOrNull(op.kernel);
    node["dynamic"] = op.isDynamic;
  }
  const StageHeader& header = timeline.headers()[step.stage];
  Json json = objectWithRoom(6);
  json["stage"] = step.stage;
  json["name"] = header.name;
  json["pass"] = textOrNull(header.pass());
  json["effect"] = nameOf(step.effect);
  json["known_by"] = kEvidence.at(static_cast<size_t>(step.knownBy));
  json["nodes"] = std::move(nodes);
  return json;
}

void printConclusions(const Timeline& timeline, const OpHistory& history, size_t stage) {
  const auto line = [&](const std::string& title, const HistoryStep& step) {
    const StageHeader& header = timeline.headers()[step.stage];
    std::cout << oneLine(cat(title, header.passOrName(), " (stage ", step.stage, ").")) << '\n';
  };
  std::cout << '\n';
  if (const HistoryStep* maker = history.makerOf(stage))
    line(maker->effect == HistoryStep::Effect::Seen ? "First seen at " : "Introduced by ", *maker);
  if (const auto [kernels, step] = history.kernels(); step)
    line(cat("In ", listed(kernels), history.isInferred(*step) ? " (inferred)" : "", ", since "),
         *step);
  else
    std::cout << history.withoutKernel() << '\n';
  for (size_t turn = 0; const HistoryStep* step : history.turnsOfDynamic())
    line(turn++ % 2 == 0 ? "Its types show a dynamic size from " : "They show none from ", *step);
}

class HistoryCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--node", name_, "An op of that stage, by its name or its result's");
    flags.add("--function", function_, "The function that it is in, where several have that name");
  }

  Exit run(const Request& request) override {
    if (name_.empty()) fail("say which op: --node NAME");
    const TimelinePtr timeline = request.open();
    const size_t stage = request.stage.empty() ? 0 : timeline->findStage(request.stage);
    if (stage > timeline->lastGraphStage())
      fail("--stage '", request.stage, "': a history starts from a stage that is a graph");
    const ModulePtr module = requireStage(*timeline, stage)->module;
    if (!function_.empty() && !module->function(function_))
      fail(request.title(), ": stage ", stage, " has no function '", function_, '\'');
    const Node* node = module->find(findNode(*module, name_, function_));
    if (!node) node = module->find(findNode(*module, '%' + name_, function_));
    const Node* function = node ? enclosingFunction(*module, node->id) : nullptr;
    if (!node || !node->isOp() ||
        (!function_.empty() && (!function || function->name != function_)))
      fail(request.title(), ": stage ", stage, " (", timeline->headers()[stage].name,
           ") has no op '", name_, "'; --stage chooses another");

    std::optional<JsonStream> stream;
    if (request.json) stream.emplace(Json{{"node", node->name}, {"op", node->op}}, "steps");
    const OpHistory history = historyOf(
        {timeline, stage, module, node->id}, Progress::none(), [&](const HistoryStep& step) {
          if (stream) stream->add(toJson(*timeline, step));
          if (request.text)
            std::cout << oneLine(cat(stageLabel(timeline->headers()[step.stage], step.stage), ": ",
                                     describe(step)))
                      << '\n';
          std::cout.flush();
        });
    if (stream) stream->finish({{"kernels", history.kernels().first}});
    if (request.text) printConclusions(*timeline, history, stage);
    return Exit::Fine;
  }

 private:
  std::string name_;
  std::string function_;
};

const Registration<HistoryCommand> kHistoryCommand{
    "history", "Follow one op through the passes: what it came from, and what it became"};

}  // namespace
}  // namespace irscope::cli
