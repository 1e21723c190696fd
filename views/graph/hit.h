#pragma once

#include "views/graph/diagram/diagram.h"

namespace irscope {

/// What lies at a point of a diagram.
struct Hit {
  const GraphBox* box = nullptr;
  /// A link, by its label.
  const Link* link = nullptr;
  /// What a click selects.
  NodeId node = NodeId::None;
  /// The group that a click opens or closes instead.
  std::optional<int> toggle;
  /// On an arrow of that group's stepper: -1 or 1.
  int step = 0;
};

Hit hitAt(const Diagram& diagram, QPointF point, double zoom);

/// Plain text; empty for the background.
QString tooltipFor(const Diagram& diagram, const Hit& hit);

/// Up and down follow links; left and right go to the nearest box on that side. Null if none.
const GraphBox* neighbourOf(const Diagram& diagram, const GraphBox& box, QPointF direction);

}  // namespace irscope
