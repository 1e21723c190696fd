#pragma once

#include <unordered_set>

#include "views/graph/diagram.h"

class QPainter;

namespace irscope {

/// What is drawn over a diagram, and can change without a new layout.
struct Emphasis {
  NodeId selected = NodeId::None;
  /// For a dynamic selection: the way from its origin, and all that the origin affects.
  std::unordered_set<NodeId> path;
  std::unordered_set<NodeId> affected;
  /// For stages that do not record a placement themselves.
  std::unordered_map<NodeId, int> predictedPartitions;

  int partitionOf(const GraphBox& box) const;
};

/// Paints what lies within `visible`, in scene coordinates; the smaller `zoom`, the less detail.
void paintDiagram(QPainter& painter, const Diagram& diagram, const Emphasis& emphasis,
                  const QRectF& visible, double zoom);

/// Explains the tints and marks that occur in the diagram, in the bottom left corner of `area`.
void paintLegend(QPainter& painter, const Diagram& diagram, const Emphasis& emphasis,
                 const QRect& area);

}  // namespace irscope
