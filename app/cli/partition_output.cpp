#include "app/cli/partition_output.h"

#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/compiler/partition/observation.h"
#include "core/support/text.h"

namespace irscope::cli {
namespace {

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
  entry.update(authorshipOf(node.authorship));
  if (rejection.isPredicted) entry["reason_is_predicted"] = true;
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

Json toJson(const Module& /*module*/, const CheckedFix& checked) {
  const auto& [fix, check] = checked;
  Json entry{{"id", fix.id},
             {"exact", fix.isExact()},
             {"title", fix.title},
             {"description", fix.description},
             {"partitions_after", fix.partitionsAfter},
             {"cpu_layers_after", fix.cpuLayersAfter},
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

Json toJson(const Module& module, const PlacedLayer& layer) {
  Json entry{{"name", layer.name},
             {"op", layer.op},
             {"device", layer.device},
             {"offloaded", layer.isOffloaded},
             {"nodes", namesOf(module, layer.nodes)}};
  if (layer.beside != NodeId::None) entry["added_for"] = module.node(layer.beside).name;
  if (!layer.precision.empty()) entry["precision"] = layer.precision;
  if (layer.milliseconds) entry["milliseconds"] = *layer.milliseconds;
  if (layer.cycles) entry["cycles"] = *layer.cycles;
  return entry;
}

Json toJson(const Module& module, const Agreement::Disagreement& disagreement) {
  const Node& node = module.node(disagreement.node);
  return {{"node", node.name},
          {"op", node.op},
          {"observed", disagreement.isOffloaded ? "offloaded" : "cpu"},
          {"predicted", disagreement.isOffloaded ? "cpu" : "offloaded"},
          {"reason", disagreement.reason}};
}

/// Null if it has never been checked.
Json scoreOf(const Target& target) {
  if (!target.score) return {};
  return {{"against", target.score->against},
          {"models", target.score->models},
          {"ops", target.score->ops},
          {"agreement", target.score->share()}};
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
               bytesOrUnknown(partition.bytesOut), labelOf(module.node(partition.nodes.front())),
               labelOf(module.node(partition.nodes.back()))});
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
    table.add({labelOf(node), node.op, std::string(nameOf(rejection.rule)), rejection.reason});
  }
  std::cout << '\n';
  table.print();
}

Json toJson(const Module& module, const Observation& observed) {
  Json json{{"toolchain",
             {{"name", observed.name},
              {"version", textOrNull(observed.version)},
              {"title", observed.title}}},
            {"reports", observed.reports},
            {"refusal", nullptr},
            {"partial", observed.leavesRestUnknown()},
            {"unmatched", observed.unmatched},
            {"layers", listOf(module, observed.layers)}};
  const Node* named = module.find(observed.refusedNode);
  if (!observed.refusal.empty())
    json["refusal"] = {{"message", observed.refusal}, {"node", named ? Json(named->name) : Json()}};
  return json;
}

}  // namespace

void printPlacementAsJson(const Report& report, const std::vector<CheckedFix>& fixes) {
  const Module& module = *report.placed.module;
  const Partitioning& placement = *report.placement;
  const TargetPtr& target = report.placed.timeline->options().target;
  Json json{{"target", target ? Json(target->name) : Json()},
            {"toolchain", target ? cat(target->toolchain, ", ", target->version) : ""},
            {"predicted", !placement.observed},
            {"observed", placement.observed.has_value()},
            {"score", target ? scoreOf(*target) : Json()},
            {"notes", placement.notes},
            {"ops", placement.ops},
            {"offloaded_ops", placement.offloadedOps},
            {"cpu_layers", placement.cpuLayers()},
            {"macs_share", placement.macsShare},
            {"partition_count", placement.partitionCount()},
            {"partitions", listOf(module, placement.partitions)},
            {"blockers", listOf(module, placement.blockers)},
            {"fixes", listOf(module, fixes)},
            {"rejected", listOf(module, placement.rejected)}};
  if (placement.observed) json.update(toJson(module, *placement.observed));
  if (report.predicted) {
    const Agreement agreement = agreementOf(placement, *report.predicted);
    json["agreement"] = orNull(agreement.share());
    json["compared_ops"] = agreement.compared;
    json["compared_on_cpu"] = agreement.comparedOnCpu;
    json["disagreements"] = listOf(module, agreement.disagreements);
  }
  printJson(json);
}

void printPlacement(const Report& report, bool listsRejections) {
  for (const Finding& finding : report.findings) {
    std::cout << finding.headline << '\n';
    if (!finding.detail.empty()) std::cout << "    " << finding.detail << '\n';
  }
  if (!report.placement->partitions.empty())
    printPartitions(*report.placed.module, *report.placement);
  if (listsRejections && !report.placement->rejected.empty())
    printRejections(*report.placed.module, *report.placement);
  std::cout.flush();
}

void printFixes(const std::vector<CheckedFix>& fixes, bool areObserved) {
  Table table(
      {"--fix", "", ">partitions", ">MACs", areObserved ? ">CPU layers" : ">dynamic ops", ""});
  for (const auto& [fix, check] : fixes)
    table.add({fix.id, fix.isExact() ? "exact" : "not exact",
               fix.isRefusedAfter ? "refused" : cat(fix.partitionsAfter),
               percent(fix.macsShareAfter),
               cat(areObserved ? fix.cpuLayersAfter : fix.dynamicOpsAfter),
               check ? cat(fix.title, ": ", describe(*check)) : fix.title});
  std::cout << '\n';
  table.print();
}

void printOutlooks(const std::vector<TargetOutlook>& outlooks, bool json) {
  Json targets = Json::array();
  Table table(
      {"target (predicted)", ">partitions", ">ops", ">MACs", ">profile's score", "worst blocker"});
  for (const auto& [target, prediction] : outlooks) {
    targets.push_back({{"target", target->name},
                       {"partition_count", prediction.partitions.size()},
                       {"offloaded_ops", prediction.offloadedOps},
                       {"macs_share", prediction.macsShare},
                       {"score", scoreOf(*target)}});
    table.add({target->name, cat(prediction.partitions.size()),
               cat(prediction.offloadedOps, '/', prediction.ops), percent(prediction.macsShare),
               target->score ? percent(target->score->shareShown()) : "never checked",
               prediction.blockers.empty() ? "" : prediction.blockers.front().summary});
  }
  json ? printJson({{"predicted", true}, {"targets", targets}}) : table.print();
}

}  // namespace irscope::cli
