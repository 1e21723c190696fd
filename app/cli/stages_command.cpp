#include <algorithm>
#include <array>
#include <set>

#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/session/log_findings.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

std::string noteOn(const StageHeader& header, const StageSummary& stage) {
  if (stage.failed) return stage.error.empty() ? "failed" : "failed: " + stage.error;
  if (stage.truncated) return "cut off";
  if (header.skipped) return "skipped";
  if (!stage.changed) return "no change";
  return header.isCreditedToEarlierPass() ? "by " + header.pass() : "";
}

Json toJson(const Remark& remark, const Module& module) {
  constexpr std::array kLevels{"error", "warning", "note"};
  const Node* node = remark.nodes.empty() ? nullptr : &module.node(remark.nodes.front());
  return {{"level", kLevels.at(static_cast<size_t>(remark.level))},
          {"node", node ? Json(node->name) : Json()},
          {"op", textOrNull(remark.op)},
          {"line", node              ? Json(node->location.line)
                   : remark.line > 0 ? Json(remark.line)
                                     : Json()},
          {"location", textOrNull(remark.location)},
          {"message", remark.message},
          {"notes", remark.notes}};
}

Json toJson(const Timeline& timeline, size_t index, StageSummary stage) {
  const StageHeader& header = timeline.headers()[index];
  const DumpFacts* dump = header.dump ? &*header.dump : nullptr;
  Json json = objectWithRoom(16);
  json["index"] = index;
  json["name"] = header.name;
  json["pass"] = textOrNull(header.pass());
  json["function"] = dump ? textOrNull(dump->function) : Json();
  json["depth"] = dump ? dump->scope.size() : 0;
  json["changed"] = stage.changed;
  json["truncated"] = stage.truncated;
  json["failed"] = stage.failed;
  json["skipped"] = header.skipped;
  json["rewrites"] = stage.rewrites;
  json["milliseconds"] = stage.milliseconds;
  json["ops"] = Json::object_t(stage.counts.byOp.begin(), stage.counts.byOp.end());
  json["kinds"] = Json::object_t(stage.kinds.begin(), stage.kinds.end());
  json["dynamic_ops"] = stage.counts.dynamic;
  if (stage.failed) json["error"] = std::move(stage.error);
  if (dump && dump->gravest)
    for (const Remark& remark : timeline.remarks(index, Progress::none()))
      json["remarks"].push_back(toJson(remark, *timeline.stage(index, Progress::none())->module));
  return json;
}

Json failureOf(const Timeline& timeline) {
  const std::optional<LogFailure> failure = timeline.failure(Progress::none());
  if (!failure) return {};
  Json json{{"stage", failure->stage}};
  json.update(toJson(failure->error, *timeline.stage(failure->stage, Progress::none())->module));
  json.erase("level");
  return json;
}

Table tableFor(const Timeline& timeline) {
  if (!timeline.headers().front().dump) return Table({">#", "stage", ">ops", ">dynamic", ""});
  const auto any = [&](const auto& has) {
    return std::ranges::any_of(timeline.headers(),
                               [&](const StageHeader& header) { return has(header.dump.value()); });
  };
  return Table(
      {">#", "stage", ">ops", ">dynamic", "",
       any([](const DumpFacts& dump) { return dump.timedStages > 0; }) ? ">ms" : "",
       any([](const DumpFacts& dump) { return !dump.function.empty(); }) ? "function" : ""});
}

std::vector<std::string> rowOf(const StageHeader& header, size_t index, const StageSummary& stage) {
  std::vector<std::string> row{cat(index), header.name, cat(stage.counts.ops),
                               stage.isTyped ? cat(stage.counts.dynamic) : "-",
                               noteOn(header, stage)};
  if (!header.dump) return row;
  constexpr size_t kLongestNote = 60;
  if (row.back().size() > kLongestNote) row.back() = "failed";
  row[1].insert(0, 2 * header.dump->scope.size(), ' ');
  const size_t sharers = header.dump->timedStages;
  row.push_back(sharers == 0 ? "" : cat(sharers > 1 ? "~" : "", fixed(stage.milliseconds, 1)));
  row.push_back(header.dump->function);
  return row;
}

void printRemarks(const Timeline& timeline) {
  constexpr size_t kMostPrinted = 40;
  constexpr size_t kMostNotes = 4;
  const std::optional<LogFailure> failure = timeline.failure(Progress::none());
  // By their lines, since two stages may share one.
  std::set<uint32_t> printed{failure ? failure->error.line : 0};
  for (size_t index = 0; index < timeline.size(); ++index) {
    const auto& dump = timeline.headers()[index].dump;
    if (!dump || !dump->gravest) continue;
    if (printed.size() > kMostPrinted) {
      std::cout << "\nLater stages have more remarks; --json lists them.\n";
      break;
    }
    for (const Remark& remark : timeline.remarks(index, Progress::none())) {
      if (!printed.insert(remark.line).second) continue;
      std::cout << cat("\nStage ", index, ", line ", remark.line, ": ", oneLine(remark.message),
                       remark.location.empty() ? "" : cat(" (", oneLine(remark.location), ')'),
                       '\n');
      for (size_t note = 0; note < std::min(remark.notes.size(), kMostNotes); ++note)
        std::cout << "    " << oneLine(remark.notes[note]) << '\n';
      if (remark.notes.size() > kMostNotes)
        std::cout << cat("    --json lists ", remark.notes.size() - kMostNotes, " more.\n");
    }
  }
  if (!failure) return;
  std::cout << cat("\nStage ", failure->stage, ": ",
                   oneLine(headlineOf(*failure, timeline, Progress::none())), '\n',
                   wordsOf(failure->error), '\n');
}

class StagesCommand final : public Command {
 public:
  Exit run(const Request& request) override {
    const TimelinePtr timeline = request.open();
    const size_t asked = request.stageIn(*timeline);
    const bool stopsEarly = timeline->can(Can::Run) && !request.stage.empty();
    const size_t count = stopsEarly ? asked + 1 : timeline->size();

    std::optional<JsonStream> stream;
    if (request.json)
      stream.emplace(Json{{"format", timeline->format()},
                          {"toolchain", toolchainOf(*timeline)},
                          {"failure", failureOf(*timeline)}},
                     "stages");
    Table table = tableFor(*timeline);
    bool passFailed = false;
    std::string stopped;
    for (size_t index = 0; index < count && !passFailed; ++index) {
      StageSummary stage = timeline->summary(index, Progress::none());
      if (stage.needsPins) {
        stopped = explainFailure(*timeline->stage(index, Progress::none()));
        break;
      }
      passFailed = stage.halted;
      if (request.text) table.add(rowOf(timeline->headers()[index], index, stage));
      if (stream) stream->add(toJson(*timeline, index, std::move(stage)));
    }

    if (stream) stream->finish();
    if (request.text) {
      table.print();
      printRemarks(*timeline);
      if (const OutsideCompiler* compiler = timeline->outsideCompiler())
        std::cout << cat("\nThe passes of ", compiler->titleAndVersion(),
                         ", for this processor.\n");
      if (!stopped.empty()) std::cout << '\n' << stopped << '\n';
    }
    return passFailed ? Exit::Finding : Exit::Fine;
  }
};

const Registration<StagesCommand> kStagesCommand{"stages", "List the stages, with their op counts"};

}  // namespace
}  // namespace irscope::cli
