#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/analysis/differences.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/timeline/alignment.h"
#include "core/runtime/comparison/layer_diff.h"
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

LayerDiff withDifferences(const Side& before, const Side& after, StageDiff diff) {
  LayerDiff detailed{std::move(diff)};
  for (const StageDiff::Change& change : detailed.diff.changed)
    detailed.differences.push_back(differencesOf(*before.module, *after.module, change));
  return detailed;
}

std::string remarkOnFolding(const LayerDiff& layers) {
  if (layers.perhapsFolded.empty()) return {};
  return cat(" The weights of ", counted(std::ssize(layers.perhapsFolded), "layer"),
             " differ next to an unpaired op, which may be folded into them, and are not listed.");
}

Json toJson(const Module& before, const Module& after, const LayerDiff& detailed) {
  const StageDiff& diff = detailed.diff;
  Json report{{"added", Json::array()}, {"removed", Json::array()}, {"changed", Json::array()}};
  for (const NodeId id : diff.added) report["added"].push_back(toJson(after.node(id)));
  for (const NodeId id : diff.removed) report["removed"].push_back(toJson(before.node(id)));
  for (size_t index = 0; const StageDiff::Change& change : diff.changed) {
    Json entry = toJson(after.node(change.after));
    entry["was"] = before.node(change.before).name;
    entry["what"] = change.what;
    entry["differences"] = Json::array();
    for (const NodeDifference& difference : detailed.differences[index++])
      entry["differences"].push_back({{"aspect", difference.aspect},
                                      {"name", textOrNull(difference.name)},
                                      {"from", textOrNull(difference.from)},
                                      {"to", textOrNull(difference.to)}});
    report["changed"].push_back(std::move(entry));
  }
  report["inferred"] = diff.inferred;
  for (const auto& [was, is] : detailed.pairs)
    report["paired"].push_back(
        {{"was", before.node(was).name}, {"node", after.node(is).name}, {"op", after.node(is).op}});
  for (const NodeId id : detailed.perhapsFolded)
    report["perhaps_folded"].push_back(toJson(after.node(id)));
  return report;
}

void printAsText(const Side& before, const Side& after, const LayerDiff& detailed) {
  const StageDiff& diff = detailed.diff;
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
  for (size_t place = 0; const StageDiff::Change& change : diff.changed) {
    const std::vector<NodeDifference>& differences = detailed.differences[place++];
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
    flags.add("--all-stages", allStages_,
              "Align the passes of two compilations, and name the first whose IR differs");
  }

  Exit run(const Request& request) override {
    if (allStages_)
      compareCompilations(request);
    else if (request.files.size() == 2 && from_.empty() &&
             (!request.workspace || request.otherOptions))
      compareFiles(request);
    else
      compareStages(request);
    return Exit::Fine;
  }

 private:
  static void report(const Request& request, const Side& before, const Side& after,
                     const LayerDiff& diff, const std::string& caveat = {}) {
    if (request.json) {
      Json json = toJson(*before.module, *after.module, diff);
      if (!caveat.empty()) json["note"] = caveat;
      printJson(json);
    }
    if (!request.text) return;
    printAsText(before, after, diff);
    if (!caveat.empty()) std::cout << '\n' << caveat << '\n';
  }

  static std::pair<TimelinePtr, TimelinePtr> openBoth(const Request& request) {
    return {openTimeline({request.files[0]}, request.options),
            openTimeline({request.files[1]}, request.otherOptions.value_or(request.options))};
  }

  static LayerDiff diffOf(const Side& before, const Side& after) {
    const Matching matching = matchNodes(*before.module, *after.module);
    return withDifferences(before, after, diffByStructure(*before.module, *after.module, matching));
  }

  static void compareFormats(const Request& request, const Timeline& a, const Timeline& b) {
    const auto sideIn = [&](const Timeline& timeline) {
      return Side{
          timeline.paths()[0],
          withTypes(requireStage(timeline, timeline.inOurOps(request.stageIn(timeline)))->module)};
    };
    const Side before = sideIn(a);
    const Side after = sideIn(b);
    const LayerDiff layers = diffLayers(*before.module, *after.module);
    report(request, before, after, layers,
           cat("Paired ", counted(std::ssize(layers.pairs), "layer"),
               " across the formats. Ops that only move elements are left out, and one that is "
               "spelled another way shows as removed and added; `compare` checks those by their "
               "numbers.",
               remarkOnFolding(layers)));
  }

  static void compareFiles(const Request& request) {
    const auto [a, b] = openBoth(request);
    if (a->can(Can::Run) && b->can(Can::Run) &&
        (a->format() != b->format() || (a->convertedStage() > 0 && request.stage.empty())))
      return compareFormats(request, *a, *b);
    const Side before{request.files[0], requireStage(*a, request.stageIn(*a))->module};
    const Side after{request.files[1], requireStage(*b, request.stageIn(*b))->module};
    const auto isLog = [](const Timeline& timeline) {
      return timeline.size() > 1 && !timeline.can(Can::Run);
    };
    report(request, before, after, diffOf(before, after),
           request.stage.empty() && (isLog(*a) || isLog(*b))
               ? cat("This compared only the last stages, ", a->defaultStage(), " and ",
                     b->defaultStage(), ". --all-stages finds where the two first differ.")
               : "");
  }

  void compareCompilations(const Request& request) const {
    if (request.files.size() != 2) fail("--all-stages compares two compilations; give two files");
    if (!from_.empty() || !request.stage.empty())
      fail("--all-stages goes through every stage, so it takes neither --from nor --stage");
    const auto [a, b] = openBoth(request);
    const Alignment alignment = alignStages(*a, *b, false, Progress::none());
    std::vector<std::string> onlyA;
    std::vector<std::string> onlyB;
    for (const Alignment::Row& row : alignment.rows) {
      if (!row.b) onlyA.push_back(a->headers()[row.a.value()].name);
      if (!row.a) onlyB.push_back(b->headers()[row.b.value()].name);
    }
    Json json{{"first_divergence", nullptr}, {"only_a", onlyA}, {"only_b", onlyB}};
    if (request.text) std::cout << oneLine(describe(alignment, *a, *b)) << '\n';
    if (const Alignment::Row* first = alignment.firstDivergence()) {
      const size_t inA = first->a.value();
      const size_t inB = first->b.value();
      const Side before{request.files[0], requireStage(*a, inA)->module};
      const Side after{request.files[1], requireStage(*b, inB)->module};
      const LayerDiff diff = diffOf(before, after);
      json["first_divergence"] = {
          {"name", a->headers()[inA].name}, {"stage_a", inA}, {"stage_b", inB}};
      json.update(toJson(*before.module, *after.module, diff));
      if (request.text) printAsText(before, after, diff);
    }
    if (request.json) printJson(json);
    if (!request.text) return;
    for (const auto& [file, passes] :
         {std::pair(request.files[0], onlyA), {request.files[1], onlyB}})
      if (!passes.empty())
        std::cout << '\n'
                  << oneLine(cat("Only ", file, " has ", counted(std::ssize(passes), "stage"), ": ",
                                 listed(passes), '.'))
                  << '\n';
  }

  void compareStages(const Request& request) const {
    const TimelinePtr timeline = request.open();
    if (timeline->size() == 1 && request.stage.empty())
      fail(request.title(), ": holds one dump only; give a second file to compare it with");
    const size_t to =
        request.workspace ? request.shownStageIn(*timeline) : request.stageIn(*timeline);
    const size_t from =
        from_.empty() ? timeline->stageBefore(to).value_or(to) : timeline->findStage(from_);
    const Side before = sideOf(*timeline, from);
    const Side after = sideOf(*timeline, to);
    report(request, before, after,
           withDifferences(before, after, timeline->diff(from, to, Progress::none())));
  }

  std::string from_;
  bool allStages_ = false;
};

const Registration<DiffCommand> kDiffCommand{
    "diff", "List the ops that differ between two stages, or between two files"};

}  // namespace
}  // namespace irscope::cli
