#include "core/session/standing.h"

#include <algorithm>
#include <cmath>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/origins.h"

namespace irscope {
namespace {

/// A rewrite changes the count of MACs a little, and the share with it.
constexpr double kSlightShare = 0.005;

int64_t leftOnCpu(const Standing& standing) {
  return standing.placement.observed ? standing.placement.cpuLayers()
                                     : std::ssize(standing.offenders());
}

}  // namespace

std::vector<const Node*> Standing::offenders() const {
  std::vector<const Node*> nodes;
  for (const Rejection& rejection : placement.rejected)
    if (rejection.rule != Rule::PartitionLimit && rejection.rule != Rule::DynamicShape)
      nodes.push_back(&placed->node(rejection.node));
  if (!placement.observed) return nodes;
  for (const PlacedLayer* layer : placement.addedOnCpu())
    if (const NodeId served = layer->anchor(); served != NodeId::None)
      nodes.push_back(&placed->node(served));
  return nodes;
}

bool Standing::mightGainBy(const FixPass& rewrite) const {
  if (isRefused()) return true;
  if (rewrite.removedKinds.empty())
    return !rewrite.needsTarget || !offenders().empty() || leftOnCpu(*this) > 0;
  return std::ranges::any_of(offenders(), [&](const Node* node) { return rewrite.removes(*node); });
}

bool Standing::improvesOn(const Standing& before) const {
  if (isRefused() != before.isRefused()) return before.isRefused();
  if (origins < before.origins) return true;
  if (placement.observed) return isBetterThan(before);
  const Partitioning& then = before.placement;
  // To trade two refused ops for one of a new kind is no gain.
  const auto isNewKind = [earlier = before.offenders()](const Node* node) {
    return std::ranges::count(earlier, node->op, &Node::op) == 0;
  };
  return (leftOnCpu(*this) < leftOnCpu(before) && placement.offloadedOps > 0 &&
          std::ranges::none_of(offenders(), isNewKind)) ||
         placement.macsShare > then.macsShare + 1e-9 ||
         (placement.macsShare >= then.macsShare &&
          placement.partitions.size() < then.partitions.size());
}

bool Standing::isBetterThan(const Standing& other) const {
  if (isRefused() || other.isRefused()) return !isRefused();
  const double gain = placement.macsShare - other.placement.macsShare;
  if (std::abs(gain) > kSlightShare) return gain > 0;
  const auto costOf = [](const Standing& standing) {
    return std::tuple(standing.placement.partitions.empty(), standing.placement.partitionCount(),
                      leftOnCpu(standing));
  };
  return !placement.partitions.empty() && costOf(*this) < costOf(other);
}

std::optional<Standing> standingOf(const Timeline& timeline, const Progress& progress) {
  const StagePtr stage = timeline.stage(timeline.defaultStage(), progress);
  if (stage->failed) return std::nullopt;
  Standing standing{.module = withTypes(stage->module),
                    .placed = timeline.stage(timeline.placedStage(), progress)->module};
  standing.origins = findOrigins(*standing.module).origins.size();
  std::optional<Partitioning> placement = timeline.placement(timeline.placedStage(), progress);
  standing.hasPlacement = placement.has_value();
  if (placement) standing.placement = std::move(*placement);
  return standing;
}

}  // namespace irscope
