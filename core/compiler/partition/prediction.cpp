#include "core/compiler/partition/prediction.h"

#include <algorithm>

#include "core/compiler/partition/summary.h"
#include "core/compiler/partition/target_rules.h"
#include "core/support/text.h"

namespace irscope {
namespace {

std::vector<std::string> assumptionsOf(const OpGraph& graph, const Target& target) {
  const auto anyResult = [&](const auto& matches) {
    return std::ranges::any_of(graph.ops(), [&](const OpGraph::Op& op) {
      return std::ranges::any_of(op.node->results, matches, &Result::type);
    });
  };
  std::vector<std::string> notes;
  const bool isFinal = graph.module().info().awaitsConversion;
  if (target.rules->quantized && !isFinal &&
      anyResult([](const Type& type) { return isFloat(type.dtype); }))
    notes.push_back(
        cat(target.name, " runs int8 only; float ops are judged as if they were quantised."));
  if (graph.size() > 0 && !anyResult(&Type::isTyped))
    notes.emplace_back("The dump has no types, so dynamic shapes and dtypes could not be checked.");
  const int64_t gone = std::ranges::count_if(graph.module().allNodes(), [&](const Node* node) {
    const Intake::Fate fate = graph.intake()->of(node->id).fate;
    return fate == Intake::Fate::Folded || fate == Intake::Fate::Dropped;
  });
  if (gone > 0)
    notes.push_back(cat("The counts leave out ", counted(gone, "op"),
                        " that the toolchain would fold or drop first."));
  return notes;
}

}  // namespace

Partitioning predictPartitions(const Module& module, const Target& target) {
  const Intake intake = intakeFor(module, target);
  const OpGraph graph = OpGraph::ofEntry(module, &intake);
  const Workload workload(graph);
  Objections objections = judge(graph, target, findOrigins(module));
  std::vector<bool> accepted;
  accepted.reserve(objections.size());
  for (const auto& ofOp : objections) accepted.push_back(ofOp.empty());

  Offload offload = planOffload(graph, accepted, target, workload);
  std::vector<size_t> indices(module.idLimit());
  for (size_t op = 0; op < graph.size(); ++op) indices[indexOf(graph.id(op))] = op;
  for (Objection& objection : offload.handedBack)
    objections[indices[indexOf(objection.rejection.node)]].push_back(std::move(objection));

  Partitioning partitioning =
      summarise(graph, workload, offload.partitions, std::move(objections),
                [&](const std::vector<bool>& taken, bool hasLimits) {
                  return hasLimits ? planOffload(graph, taken, target, workload).partitions
                                   : findRegions(graph, taken, target.rules->grouping);
                });
  if (target.isIntegerOnly()) partitioning.integerDevice = target.title;
  const std::vector<std::string> assumptions = assumptionsOf(graph, target);
  partitioning.notes.insert(partitioning.notes.begin(), assumptions.begin(), assumptions.end());
  return partitioning;
}

}  // namespace irscope
