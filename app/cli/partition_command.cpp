#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/analysis/inference.h"
#include "core/compiler/partition/prediction.h"
#include "core/session/findings.h"
#include "core/session/fix_check.h"
#include "core/session/fixes.h"
#include "core/session/report.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

Json orNull(const std::optional<int64_t>& value) { return value ? Json(*value) : Json(); }
std::string bytesOrUnknown(const std::optional<int64_t>& bytes) {
  return bytes ? byteSize(*bytes) : "?";
}

Json namesOf(const Module& module, const std::vector<NodeId>& nodes) {
  Json names = Json::array();
  for (const NodeId id : nodes) names.push_back(module.node(id).name);
  return names;
}

Json toJson(const Module& module, const Partition& partition) {
  std::map<std::string, int64_t> ops;
  for (const NodeId id : partition.nodes) ++ops[module.node(id).op];
  return {{"nodes", namesOf(module, partition.nodes)},
          {"ops", ops},
          {"macs", partition.macs},
          {"bytes_in", orNull(partition.bytesIn)},
          {"bytes_out", orNull(partition.bytesOut)}};
}

Json toJson(const Module& module, const Rejection& rejection) {
  const Node& node = module.node(rejection.node);
  Json entry{{"node", node.name},
             {"op", node.op},
             {"rule", nameOf(rejection.rule)},
             {"reason", rejection.reason}};
  if (node.location.line > 0) entry["line"] = node.location.line;
  if (rejection.origin != NodeId::None) entry["origin"] = module.node(rejection.origin).name;
  return entry;
}

Json toJson(const Module& module, const Blocker& blocker) {
  return {{"rule", nameOf(blocker.rule)},
          {"summary", blocker.summary},
          {"nodes", namesOf(module, blocker.nodes)},
          {"partitions_without", blocker.partitionsWithout},
          {"macs_share_without", blocker.macsShareWithout}};
}

struct CheckedFix {
  Fix fix;
  std::optional<FixCheck> check;
};

Json toJson(const Module& /*module*/, const CheckedFix& checked) {
  const auto& [fix, check] = checked;
  Json entry{{"id", fix.id},
             {"exact", fix.isExact()},
             {"title", fix.title},
             {"description", fix.description},
             {"partitions_after", fix.partitionsAfter},
             {"macs_share_after", fix.macsShareAfter},
             {"dynamic_ops_after", fix.dynamicOpsAfter}};
  if (check && check->failure.empty())
    entry["check"] = {{"match", check->matches},
                      {"relative_error", check->relativeError},
                      {"max_abs", check->maxAbs},
                      {"cosine", check->cosine},
                      {"summary", describe(*check)}};
  else if (check)
    entry["check"] = {{"failure", check->failure}};
  if (check && check->droppedMacs) entry["dropped_macs_share"] = *check->droppedMacs;
  return entry;
}

template <typename Item>
Json listOf(const Module& module, const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(toJson(module, item));
  return list;
}

void printPartitions(const Module& module, const Partitioning& prediction) {
  Table table({">partition", ">ops", ">MACs", ">in", ">out", "from", "to"});
  constexpr size_t kMaxListed = 12;
  const std::span listed =
      std::span(prediction.partitions).first(std::min(prediction.partitions.size(), kMaxListed));
  for (size_t number = 0; const Partition& partition : listed)
    table.add({cat(number++), cat(partition.nodes.size()),
               metric(static_cast<double>(partition.macs)), bytesOrUnknown(partition.bytesIn),
               bytesOrUnknown(partition.bytesOut), module.node(partition.nodes.front()).name,
               module.node(partition.nodes.back()).name});
  std::cout << '\n';
  table.print();
  if (listed.size() < prediction.partitions.size())
    std::cout << "  and " << prediction.partitions.size() - listed.size()
              << " more; --json lists them all\n";
}

void printRejections(const Module& module, const Partitioning& prediction) {
  Table table({"node", "op", "rule", "reason"});
  for (const Rejection& rejection : prediction.rejected) {
    const Node& node = module.node(rejection.node);
    table.add({node.name, node.op, std::string(nameOf(rejection.rule)), rejection.reason});
  }
  std::cout << '\n';
  table.print();
}

void printFixes(const std::vector<CheckedFix>& fixes) {
  Table table({"--fix", "", ">partitions", ">MACs", ">dynamic ops", ""});
  for (const auto& [fix, check] : fixes)
    table.add({fix.id, fix.isExact() ? "exact" : "not exact", cat(fix.partitionsAfter),
               percent(fix.macsShareAfter), cat(fix.dynamicOpsAfter),
               check ? cat(fix.title, ": ", describe(*check)) : fix.title});
  std::cout << '\n';
  table.print();
}

void reportEveryTarget(const Timeline& timeline, size_t stage, bool json) {
  Json targets = Json::array();
  Table table({"target (predicted)", ">partitions", ">ops", ">MACs", "worst blocker"});
  for (const auto& [target, prediction] : outlooksFor(timeline, stage, false, Progress::none())) {
    targets.push_back({{"target", target->name},
                       {"partition_count", prediction.partitions.size()},
                       {"offloaded_ops", prediction.offloadedOps},
                       {"macs_share", prediction.macsShare}});
    table.add({target->name, cat(prediction.partitions.size()),
               cat(prediction.offloadedOps, '/', prediction.ops), percent(prediction.macsShare),
               prediction.blockers.empty() ? "" : prediction.blockers.front().summary});
  }
  json ? printJson({{"predicted", true}, {"targets", targets}}) : table.print();
}

class PartitionCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--fix", fixIds_, "Apply a fix by its id, or every exact one with 'exact'");
    flags.add("--no-check", skipsChecks_,
              "Do not run the model to measure the error of each rewrite");
    flags.add("--all-targets", allTargets_, "Compare the built-in targets");
    flags.add("--rejected", listsRejections_, "List each rule that each node breaks");
    flags.add("--max-partitions", maxPartitions_, 0,
              "Exit with 1 if there are more partitions than this");
    flags.add("--max-dynamic", maxDynamic_, 0, "Exit with 1 if more ops than this are dynamic");
  }

  Exit run(const Request& request) override {
    if (!request.options.target && !allTargets_) fail("partition needs --target, or --all-targets");
    if (maxPartitions_ && allTargets_)
      fail("--max-partitions needs one --target, not --all-targets");
    const TimelinePtr timeline = request.open(fixIds_);
    // Partitions are of ops, so a lowered stage has those of the last graph.
    const size_t stage =
        std::min(request.stage.empty() ? timeline->placedStage() : request.stageIn(*timeline),
                 timeline->lastGraphStage());
    const ModulePtr module = withTypes(requireStage(*timeline, stage)->module);

    if (const std::string caveat = caveatOf(*timeline, stage); !caveat.empty())
      std::cerr << "irscope: " << caveat << '\n';

    bool passes = true;
    if (allTargets_) {
      reportEveryTarget(*timeline, stage, request.json);
    } else {
      const Partitioning prediction = timeline->placement(stage, Progress::none()).value();
      request.json ? reportAsJson(*timeline, *module, prediction)
                   : report(*timeline, stage, *module, prediction);
      passes = passesGate("--max-partitions", maxPartitions_, std::ssize(prediction.partitions));
    }
    return passesGate("--max-dynamic", maxDynamic_, countOps(*module).dynamic) && passes
               ? Exit::Fine
               : Exit::Finding;
  }

 private:
  std::vector<CheckedFix> fixesFor(const Timeline& timeline) const {
    std::vector<CheckedFix> fixes;
    for (const Fix& fix : proposeFixes(timeline)) {
      fixes.push_back({fix, fix.rewrites && !skipsChecks_
                                ? std::optional(checkFix(timeline, fix.options))
                                : std::nullopt});
    }
    return fixes;
  }

  void reportAsJson(const Timeline& timeline, const Module& module,
                    const Partitioning& prediction) const {
    const Target& target = *timeline.options().target;
    printJson({{"target", target.name},
               {"toolchain", cat(target.toolchain, ", ", target.version)},
               {"predicted", true},
               {"notes", prediction.notes},
               {"macs_share", prediction.macsShare},
               {"partitions", listOf(module, prediction.partitions)},
               {"blockers", listOf(module, prediction.blockers)},
               {"fixes", listOf(module, fixesFor(timeline))},
               {"rejected", listOf(module, prediction.rejected)}});
  }

  void report(const Timeline& timeline, size_t stage, const Module& module,
              const Partitioning& prediction) const {
    for (const Finding& finding : collectFindings(timeline, stage)) {
      std::cout << finding.headline << '\n';
      if (!finding.detail.empty()) std::cout << "    " << finding.detail << '\n';
    }
    if (!prediction.partitions.empty()) printPartitions(module, prediction);
    if (listsRejections_ && !prediction.rejected.empty()) printRejections(module, prediction);
    if (const auto fixes = fixesFor(timeline); !fixes.empty()) printFixes(fixes);
  }

  std::vector<std::string> fixIds_;
  bool skipsChecks_ = false;
  bool allTargets_ = false;
  bool listsRejections_ = false;
  std::optional<int64_t> maxPartitions_;
  std::optional<int64_t> maxDynamic_;
};

const Registration<PartitionCommand> kPartitionCommand{
    "partition", "Predict what a target would run, and why not the rest"};

}  // namespace
}  // namespace irscope::cli
