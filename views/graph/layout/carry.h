#pragma once

#include <optional>

#include "views/graph/layout/layout.h"

namespace irscope {

/// The geometry of a graph much like this one.
struct Precedent {
  /// For each node where it was; null for a new one.
  std::vector<QRectF> nodes;
  /// For each edge its path; empty for a new one.
  std::vector<QPainterPath> edges;
  /// Where nodes were that are gone.
  std::vector<QRectF> vacated;
};

/// Leaves the known nodes where they were, and fits the new ones in among them. Only where there is
/// no room does it open a row, and move all that is below by as much. Empty if too much is new for
/// that to look well.
std::optional<Layout> carryOver(const LayoutGraph& graph, const Precedent& precedent);

}  // namespace irscope
