#pragma once

#include <QPolygonF>
#include <QSizeF>

#include <cstdint>
#include <vector>

namespace irscope {

struct Edge {
  uint32_t from = 0;
  uint32_t to = 0;
};

/// A graph that is small enough to lay out in one go.
struct Piece {
  /// Edges enter and leave a piece through ports in its top and bottom rows.
  enum class Pin : uint8_t { None, Top, Bottom };

  struct Node {
    QSizeF size;
    Pin pin = Pin::None;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

struct PieceGeometry {
  std::vector<QPointF> centres;
  /// For each edge a start, then three points for each cubic segment.
  std::vector<QPolygonF> curves;
};

/// A row for each node, such that edges point downwards, except those that close a cycle. A node
/// sits just above its first user.
std::vector<int> rankNodes(size_t count, const std::vector<Edge>& edges);

/// Plain rows, for when Graphviz fails us. Edges may cross nodes.
PieceGeometry layeredGeometry(const Piece& piece);

/// Leaves `from` and reaches `to` vertically.
QPolygonF verticalCurve(QPointF from, QPointF to);

/// From the bottom of one node to the top of the other.
QPolygonF directCurve(const Piece& piece, const PieceGeometry& geometry, Edge edge);

}  // namespace irscope
