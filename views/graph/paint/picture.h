#pragma once

#include "views/graph/paint/emphasis.h"

namespace irscope {

/// All that painting needs, and the colours that its painters share.
struct Picture {
  const Diagram& diagram;
  const Emphasis& emphasis;
  const Theme& theme;
  /// Known before the emphasis that follows from it.
  NodeId selected = NodeId::None;

  const BoxLook& lookOf(const GraphBox& box) const {
    return emphasis.looks[diagram.indexOfBox(box)];
  }
  QColor hueOf(const GraphBox& box) const;
  /// For a box too small to have an outline.
  QColor solidOf(const GraphBox& box) const;
  /// Set where a box should catch the eye from any distance.
  std::optional<QColor> beaconOf(const GraphBox& box) const;
  /// Of the overlay on show.
  QColor categoryColour(size_t index) const;
  QColor partitionColour(int index) const;
  QColor groupColour(BoxGroup::Kind kind, size_t index) const;
  /// It darkens as it goes from 0 to 1, or lightens in the dark theme, so no hue has to be told.
  QColor heatColour(double heat) const;
  QColor foundColour() const;
};

}  // namespace irscope
