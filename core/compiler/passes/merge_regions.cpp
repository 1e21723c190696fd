#include "core/compiler/partition/offload.h"
#include "core/compiler/passes/framework/pass.h"

namespace irscope {
namespace {

void merge(Rewriter& rewriter, const Target& target) {
  const OpGraph graph = OpGraph::ofEntry(*rewriter.base());
  std::vector<bool> accepted;
  for (const OpGraph::Op& op : graph.ops()) accepted.push_back(!op.node->placement.target.empty());
  const Offload offload = planOffload(graph, accepted, target, Workload(graph));

  for (int number = 0; const OpSet& partition : offload.partitions) {
    std::vector<NodeId> members;
    for (const size_t op : partition) members.push_back(graph.node(op).id);
    rewriter.transact("merge-region", members, [&] {
      for (const NodeId id : members)
        rewriter.update(id, [&](Node& node) { node.placement.partition = number; });
    });
    ++number;
  }
  for (const Objection& objection : offload.handedBack) {
    const NodeId id = objection.rejection.node;
    rewriter.decline("merge-region", id, objection.rejection.reason);
    rewriter.transact("hand-back", {id},
                      [&] { rewriter.update(id, [](Node& node) { node.placement = {}; }); });
  }
}

Pass mergeRegions(const PipelineOptions& options) {
  const auto run = [target = options.target](Rewriter& rewriter, const Progress&) {
    merge(rewriter, *target);
  };
  return reading<&PipelineOptions::target>(
      onlyIf(options.target != nullptr, "a target",
             {"merge-regions",
              "Joins neighbouring marked ops into regions, and applies the target's limits.", run,
              Phase::Partition}));
}

const PassRegistration kMergeRegions{mergeRegions};

}  // namespace
}  // namespace irscope
