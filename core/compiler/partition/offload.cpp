#include "core/compiler/partition/offload.h"

#include <algorithm>
#include <numeric>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/ir/prefetch.h"
#include "core/compiler/ops/family.h"
#include "core/compiler/ops/traits.h"
#include "core/compiler/partition/target_rules.h"
#include "core/support/error.h"

namespace irscope {
namespace {

std::optional<int64_t> nominalMacs(const std::optional<Dim>& macs) {
  if (!macs || macs->hasUnknown()) return std::nullopt;
  try {
    return macs->substitute([](const std::string&) { return Dim(Workload::kNominalSize); }).value();
  } catch (const Error&) {
    return std::nullopt;  // It overflows, or divides by zero, at that size.
  }
}

}  // namespace

Workload::Workload(const OpGraph& graph) : ops(graph.size()), macs(graph.size()) {
  for (size_t op = 0; op < graph.size(); ++op) {
    prefetchAhead(op, graph.size(), [&](size_t later) { return &graph.node(later); });
    std::vector<const Node*> nodes;
    if (isControlFlow(graph.node(op).kind)) nodes = graph.module().descendants(graph.node(op));
    nodes.push_back(&graph.node(op));
    ops[op] = std::ssize(graph.ops()[op].companions);
    for (const Node* node : nodes) {
      const std::optional<Dim> exact = macsExpression(graph.module(), *node);
      const std::optional<int64_t> nominal = nominalMacs(exact);
      ops[op] += node->isOp() ? 1 : 0;
      macs[op] += static_cast<double>(nominal.value_or(0));
      uncounted += nominal ? 0 : 1;
      estimated += nominal && !exact->isStatic() ? 1 : 0;
    }
  }
}

int64_t Workload::opsIn(const OpSet& set) const {
  return std::transform_reduce(set.begin(), set.end(), int64_t{0}, std::plus<>(),
                               [&](size_t op) { return ops[op]; });
}

double Workload::macsIn(const OpSet& set) const {
  return std::transform_reduce(set.begin(), set.end(), 0.0, std::plus<>(),
                               [&](size_t op) { return macs[op]; });
}

double Workload::shareOf(const std::vector<OpSet>& partitions) const {
  const double allMacs = std::accumulate(macs.begin(), macs.end(), 0.0);
  const double whole = allMacs > 0 ? allMacs : std::accumulate(ops.begin(), ops.end(), 0.0);
  double part = 0;
  for (const OpSet& set : partitions)
    part += allMacs > 0 ? macsIn(set) : static_cast<double>(opsIn(set));
  return whole > 0 ? std::min(part / whole, 1.0) : 0;
}

Offload planOffload(const OpGraph& graph, const std::vector<bool>& accepted, const Target& target,
                    const Workload& workload) {
  const TargetRules& rules = *target.rules;
  Offload offload;
  const auto handBack = [&](const OpSet& region, const std::string& reason,
                            const std::string& cause) {
    for (const size_t op : region)
      offload.handedBack.push_back({{graph.id(op), Rule::PartitionLimit, reason}, cause});
  };

  for (OpSet& region : findRegions(graph, accepted, rules.grouping)) {
    const std::string first = profileName(graph.node(region.front()));
    const auto isQuantiser = [&](size_t op) {
      return hasTrait(graph.node(op), Trait::Quantiser) &&
             std::ranges::count(rules.notAlone, profileName(graph.node(op))) > 0;
    };
    if (region.size() == 1 && std::ranges::count(rules.notAlone, first) > 0)
      handBack(region, cat("a lone ", first, " is not worth a partition"),
               "a lone op is handed back");
    else if (std::ranges::all_of(region, isQuantiser))
      handBack(region, "quantisers alone are not worth a partition", "a lone op is handed back");
    else
      offload.partitions.push_back(std::move(region));
  }
  const int64_t found = std::ssize(offload.partitions);
  if (found <= rules.maxPartitions.value_or(found)) return offload;

  std::ranges::stable_sort(offload.partitions, std::greater<>(), [&](const OpSet& region) {
    return std::pair(workload.opsIn(region), workload.macsIn(region));
  });
  const std::string limit = counted(*rules.maxPartitions, "partition");
  for (const OpSet& region : std::span(offload.partitions).subspan(*rules.maxPartitions))
    handBack(region,
             cat("partitions ", found, " > ", *rules.maxPartitions, ": its region of ",
                 counted(workload.opsIn(region), "op"), " is not among the largest"),
             cat(target.name, " keeps only ", limit));
  offload.partitions.resize(*rules.maxPartitions);
  std::ranges::sort(offload.partitions);
  return offload;
}

}  // namespace irscope
