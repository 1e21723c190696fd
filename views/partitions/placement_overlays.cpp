#include "views/partitions/placement_overlays.h"

#include <algorithm>

#include "views/common/strings.h"

namespace irscope {
namespace {

Overlay byDevice(const Partitioning& placement) {
  Overlay overlay{.title = "Placement",
                  .categories = {{"offloaded", Tone::Good},
                                 {"partly on the CPU", Tone::Warning},
                                 {"on the CPU", Tone::Bad}},
                  .mixed = 1};
  for (const Partition& partition : placement.partitions)
    for (const NodeId node : partition.nodes) overlay.values[node] = 0;
  const std::vector<const PlacedLayer*> added = placement.addedOnCpu();
  for (const PlacedLayer* layer : added) overlay.values[layer->anchor()] = 1;
  overlay.others = placement.observed->leavesRestUnknown() ? "not known" : "folded or fused away";
  if (!added.empty()) overlay.categories[1].name += ", or adds a layer there";
  for (const Rejection& rejection : placement.rejected) overlay.values[rejection.node] = 2;
  return overlay;
}

/// Kernels that follow each other get different colours.
Overlay byKernel(const std::vector<PlacedLayer>& layers) {
  constexpr size_t kColours = 6;
  Overlay overlay{.title = "Fusion", .categories = std::vector<Overlay::Category>(kColours)};
  overlay.categories[0].name = "neighbours of one colour are one kernel";
  for (size_t count = 0; const PlacedLayer& layer : layers) {
    if (layer.nodes.size() < 2) continue;
    for (const NodeId node : layer.nodes) overlay.values.emplace(node, count % kColours);
    ++count;
  }
  return overlay;
}

Overlay byPrecision(const std::vector<PlacedLayer>& layers) {
  Overlay overlay{.title = "Precision"};
  for (const PlacedLayer& layer : layers) {
    if (layer.precision.empty() || layer.nodes.empty()) continue;
    const QString name = qstr(layer.precision);
    const size_t index = std::ranges::find(overlay.categories, name, &Overlay::Category::name) -
                         overlay.categories.begin();
    if (index == overlay.categories.size()) overlay.categories.push_back({name});
    for (const NodeId node : layer.nodes) overlay.values.emplace(node, index);
  }
  return overlay;
}

/// Each op shows the whole of its kernels.
Overlay byAmount(Overlay overlay, const std::vector<PlacedLayer>& layers,
                 std::optional<double> PlacedLayer::* amount) {
  for (const PlacedLayer& layer : layers)
    for (const NodeId node : layer.*amount ? layer.nodes : std::vector<NodeId>{})
      overlay.values[node] += *(layer.*amount);
  return overlay;
}

}  // namespace

std::vector<OverlayPtr> overlaysOf(const Report& report) {
  if (!report.placement || !report.placement->observed) return {};
  const std::vector<PlacedLayer>& layers = report.placement->observed->layers;
  const auto cycles = [](double count) { return qstr(metric(count)); };
  std::vector<OverlayPtr> overlays;
  for (Overlay overlay :
       {byDevice(*report.placement), byKernel(layers), byPrecision(layers),
        byAmount({.title = "Time", .format = timeText}, layers, &PlacedLayer::milliseconds),
        byAmount({.title = "Cycles", .format = cycles}, layers, &PlacedLayer::cycles)}) {
    overlay.place = report.placed;
    if (!overlay.values.empty())
      overlays.push_back(std::make_shared<const Overlay>(std::move(overlay)));
  }
  return overlays;
}

}  // namespace irscope
