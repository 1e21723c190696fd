#include "views/graph/paint/picture.h"

#include <algorithm>
#include <array>

namespace irscope {

QColor Picture::hueOf(const GraphBox& box) const {
  if (box.isGhost) return theme.bad;
  if (!holdsOps(box)) return theme.edge;
  if (!emphasis.range) return theme.of(box.family);
  const float heat = lookOf(box).heat;
  if (heat < 0) return theme.edge;
  return emphasis.interest.overlay->categories.empty()
             ? heatColour(heat)
             : categoryColour(static_cast<size_t>(lookOf(box).value));
}

QColor Picture::categoryColour(size_t index) const {
  const std::optional<Tone>& tone = emphasis.interest.overlay->categories.at(index).tone;
  return tone ? theme.of(*tone) : theme.partition(static_cast<int>(index));
}

QColor Picture::solidOf(const GraphBox& box) const {
  const BoxLook& look = lookOf(box);
  const bool isPale = box.isGhost || look.isFaded || box.kind == BoxKind::Stub ||
                      box.kind == BoxKind::Block || (emphasis.range && look.heat < 0);
  if (isPale) return theme.tint(hueOf(box), 0.3);
  return box.mark == Mark::Added && !emphasis.range ? theme.good : hueOf(box);
}

std::optional<QColor> Picture::beaconOf(const GraphBox& box) const {
  const BoxLook& look = lookOf(box);
  if (look.isFound) return foundColour();
  if (look.isLit) return theme.warning;
  if (box.isOrigin) return theme.unknown;
  return std::nullopt;
}

QColor Picture::partitionColour(int index) const {
  return mix(theme.canvas, theme.partition(index), theme.dark ? 0.22 : 0.18);
}

QColor Picture::groupColour(BoxGroup::Kind kind, size_t index) const {
  if (kind == BoxGroup::Kind::Kernel)
    return mix(theme.canvas, theme.symbolic, theme.dark ? 0.2 : 0.13);
  // Neighbours differ a little.
  const QColor& hue = index % 2 == 0 ? theme.edge : theme.accent;
  return mix(theme.canvas, hue, (index % 2 == 0 ? 0.15 : 0.09) * (theme.dark ? 1.5 : 1));
}

QColor Picture::heatColour(double heat) const {
  using Stops = std::array<QRgb, 4>;
  constexpr Stops kLight{0xfdf3d0, 0xfbc062, 0xe8622c, 0x9c1238};
  constexpr Stops kDark{0x352c4c, 0x8c3468, 0xe0642c, 0xfcd65c};
  const Stops& stops = theme.dark ? kDark : kLight;
  const double position = std::clamp(heat, 0.0, 1.0) * (stops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(position), stops.size() - 2);
  return mix(stops[stop], stops[stop + 1], position - static_cast<double>(stop));
}

QColor Picture::foundColour() const {
  return theme.dark ? QColor(250, 214, 70) : QColor(236, 178, 0);
}

}  // namespace irscope
