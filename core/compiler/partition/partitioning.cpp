#include "core/compiler/partition/partitioning.h"

#include <algorithm>
#include <array>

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

}  // namespace irscope
