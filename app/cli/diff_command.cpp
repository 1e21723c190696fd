#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/analysis/differences.h"
#include "core/compiler/analysis/structural_diff.h"
#include "core/session/open.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

struct Side {
  std::string title;
  ModulePtr module;
};

Side sideOf(const Timeline& timeline, size_t index) {
  return {cat("stage ", index, " (", timeline.headers()[index].name, ')'),
          requireStage(timeline, index)->module};
}

Json toJson(const Node& node) {
  Json entry{{"node", node.name}, {"op", node.op}};
  if (node.location.line > 0) entry["line"] = node.location.line;
  entry.update(authorshipOf(node.authorship));
  return entry;
}

void printAsJson(const Module& before, const Module& after, const StageDiff& diff) {
  Json report{{"added", Json::array()}, {"removed", Json::array()}, {"changed", Json::array()}};
  for (const NodeId id : diff.added) report["added"].push_back(toJson(after.node(id)));
  for (const NodeId id : diff.removed) report["removed"].push_back(toJson(before.node(id)));
  for (const StageDiff::Change& change : diff.changed) {
    Json entry = toJson(after.node(change.after));
    entry["was"] = before.node(change.before).name;
    entry["what"] = change.what;
    entry["differences"] = Json::array();
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    for (const NodeDifference& difference : differencesOf(before, after, change))
      entry["differences"].push_back({{"aspect", difference.aspect},
                                      {"name", orNull(difference.name)},
                                      {"from", orNull(difference.from)},
                                      {"to", orNull(difference.to)}});
    report["changed"].push_back(std::move(entry));
  }
  report["inferred"] = diff.inferred;
  printJson(report);
}

void printAsText(const Side& before, const Side& after, const StageDiff& diff) {
  std::cout << cat("From ", before.title, " to ", after.title, ": ",
                   counted(diff.added.size(), "op"), " added, ", diff.removed.size(), " removed, ",
                   diff.changed.size(), " changed.\n");
  if (diff.empty()) return;
  Table table({"", "node", "op", ">line", ""});
  const auto add = [&](const char* sign, const Node& node, const std::string& what) {
    table.add({sign, labelOf(node), node.op, node.location.line > 0 ? cat(node.location.line) : "",
               what});
  };
  for (const NodeId id : diff.removed) add("-", before.module->node(id), {});
  for (const NodeId id : diff.added) add("+", after.module->node(id), {});
  for (const StageDiff::Change& change : diff.changed) {
    const auto differences = differencesOf(*before.module, *after.module, change);
    add("~", after.module->node(change.after),
        differences.empty() ? change.what : describe(differences.front()));
    for (size_t index = 1; index < differences.size(); ++index)
      table.add({"", "", "", "", describe(differences[index])});
  }
  std::cout << '\n';
  table.print();
}

class DiffCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--from", from_, "The stage to compare with (default: the one before)");
  }

  Exit run(const Request& request) override {
    if (request.files.size() == 2 && from_.empty() && (!request.workspace || request.otherOptions))
      compareFiles(request);
    else
      compareStages(request);
    return Exit::Fine;
  }

 private:
  static void report(const Request& request, const Side& before, const Side& after,
                     const StageDiff& diff) {
    if (request.json)
      printAsJson(*before.module, *after.module, diff);
    else
      printAsText(before, after, diff);
  }

  static void compareFiles(const Request& request) {
    const auto open = [&](const std::string& path, const PipelineOptions& options) {
      const TimelinePtr timeline = openTimeline({path}, options);
      return Side{path, requireStage(*timeline, request.stageIn(*timeline))->module};
    };
    const Side before = open(request.files[0], request.options);
    const Side after = open(request.files[1], request.otherOptions.value_or(request.options));
    const Matching matching = matchNodes(*before.module, *after.module);
    report(request, before, after, diffByStructure(*before.module, *after.module, matching));
  }

  void compareStages(const Request& request) const {
    const TimelinePtr timeline = request.open();
    if (timeline->size() == 1 && request.stage.empty())
      fail(request.title(), ": holds one dump only; give a second file to compare it with");
    const size_t to =
        request.workspace ? request.shownStageIn(*timeline) : request.stageIn(*timeline);
    const size_t from = from_.empty() ? to - (to > 0) : timeline->findStage(from_);
    const Side before = sideOf(*timeline, from);
    report(request, before, sideOf(*timeline, to), timeline->diff(from, to, Progress::none()));
  }

  std::string from_;
};

const Registration<DiffCommand> kDiffCommand{
    "diff", "List the ops that differ between two stages, or between two files"};

}  // namespace
}  // namespace irscope::cli
