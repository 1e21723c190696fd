#include "core/compiler/partition/partitioning.h"

#include <algorithm>
#include <array>
#include <set>

namespace irscope {

std::string_view nameOf(Rule rule) {
  static constexpr std::array names{"dynamic-shape", "unsupported-op",  "attribute",
                                    "dtype",         "partition-limit", "unknown"};
  return names[static_cast<size_t>(rule)];
}

int64_t Partitioning::cpuLayers() const {
  if (!observed) return ops - offloadedOps;
  return std::ranges::count_if(observed->layers, [](const PlacedLayer& layer) {
    return !layer.isOffloaded && !layer.device.empty();
  });
}

std::vector<const PlacedLayer*> Partitioning::addedOnCpu() const {
  if (!observed) return {};
  std::set<NodeId> refused;
  for (const Rejection& rejection : rejected) refused.insert(rejection.node);
  std::vector<const PlacedLayer*> added;
  for (const PlacedLayer& layer : observed->layers)
    if (!layer.isOffloaded && !layer.device.empty() && !layer.isOwnOp &&
        std::ranges::none_of(layer.nodes, [&](NodeId id) { return refused.contains(id); }))
      added.push_back(&layer);
  return added;
}

}  // namespace irscope
