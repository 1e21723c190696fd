#include "core/compiler/passes/framework/pass.h"
#include "core/support/text.h"

namespace irscope {
namespace {

void groupRegions(Rewriter& rewriter, const Progress& /*progress*/) {
  const Module& module = *rewriter.base();
  // An op that is in no region, because merge-regions did not run, is a partition by itself.
  std::map<int, std::vector<NodeId>> regions;
  std::vector<std::vector<NodeId>> partitions;
  for (const NodeId id : module.entry()->body().nodes) {
    const Node& node = module.node(id);
    if (!node.isOp() || node.placement.target.empty()) continue;
    (node.placement.partition < 0 ? partitions.emplace_back() : regions[node.placement.partition])
        .push_back(id);
  }
  for (auto& [number, members] : regions) partitions.push_back(std::move(members));

  for (int number = 0; const std::vector<NodeId>& members : partitions) {
    const Placement placement{module.node(members.front()).placement.target, number};
    rewriter.transact("make-partition", members, [&] {
      const NodeId group =
          rewriter.group(members, kPartitionGroup, cat(placement.target, '_', number));
      rewriter.update(group, [&](Node& node) { node.placement = placement; });
    });
    ++number;
  }
}

Pass partition(const PipelineOptions& /*options*/) {
  return {"partition", "Moves each region into a partition of its own.", groupRegions,
          Phase::Partition};
}

const PassRegistration kPartition{partition};

}  // namespace
}  // namespace irscope
