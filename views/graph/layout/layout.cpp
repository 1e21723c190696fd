#include "views/graph/layout/layout.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "views/graph/layout/graphviz.h"

namespace irscope {
namespace {

constexpr size_t kMinPieceNodes = 70;
constexpr size_t kMaxPieceNodes = 220;

struct Rank {
  size_t nodes = 0;
  /// Edges that go on below it.
  int crossing = 0;
  size_t key = 0;
};

std::vector<Rank> ranksOf(const LayoutGraph& graph) {
  std::vector<Rank> ranks(std::ranges::max(graph.nodes, {}, &LayoutGraph::Node::rank).rank + 1);
  for (const LayoutGraph::Node& node : graph.nodes) {
    ++ranks[node.rank].nodes;
    ranks[node.rank].key ^= node.key;
  }
  for (const Edge edge : graph.edges) {
    const auto [upper, lower] = std::minmax(graph.nodes[edge.from].rank, graph.nodes[edge.to].rank);
    ++ranks[upper].crossing;
    --ranks[lower].crossing;
  }
  for (size_t rank = 1; rank < ranks.size(); ++rank)
    ranks[rank].crossing += ranks[rank - 1].crossing;
  return ranks;
}

/// The last rank of the piece that starts at `first`.
size_t chooseCut(const std::vector<Rank>& ranks, size_t first) {
  const auto cost = [&](size_t rank) { return std::pair(ranks[rank].crossing, ranks[rank].key); };
  size_t best = first;
  size_t nodes = ranks[first].nodes;
  for (size_t rank = first + 1; rank < ranks.size(); ++rank) {
    if (nodes + ranks[rank].nodes > kMaxPieceNodes) return best;
    const bool bestIsTooEarly = nodes < kMinPieceNodes;
    nodes += ranks[rank].nodes;
    if (bestIsTooEarly || cost(rank) < cost(best)) best = rank;
  }
  return ranks.size() - 1;
}

/// A node or an edge of a piece.
struct Slot {
  uint32_t piece = 0;
  uint32_t index = 0;
};

/// A graph cut into pieces.
struct Bands {
  std::vector<Piece> pieces;
  std::vector<Slot> nodes;
  /// The parts of each edge, from top to bottom.
  std::vector<std::vector<Slot>> routes;
  /// For each piece, the ports where it meets the piece above: that one's, and its own.
  std::vector<std::vector<Edge>> seams;
};

class Cutter {
 public:
  explicit Cutter(const LayoutGraph& graph) {
    const std::vector<Rank> ranks = ranksOf(graph);
    std::vector<uint32_t> pieceOfRank;
    while (pieceOfRank.size() < ranks.size()) {
      pieceOfRank.resize(chooseCut(ranks, pieceOfRank.size()) + 1, bands_.pieces.size());
      bands_.pieces.emplace_back();
    }
    bands_.seams.resize(bands_.pieces.size());
    for (const LayoutGraph::Node& node : graph.nodes)
      bands_.nodes.push_back(addNode(pieceOfRank[node.rank], {node.size}));
    for (const Edge edge : graph.edges) bands_.routes.push_back(route(edge));
  }

  Bands take() { return std::move(bands_); }

 private:
  /// Where the edges of one node leave a piece, and enter the next.
  struct Crossing {
    Slot lastPart;
    Slot entry;
  };

  Slot addNode(uint32_t piece, Piece::Node node) {
    auto& nodes = bands_.pieces[piece].nodes;
    nodes.push_back(node);
    return {piece, static_cast<uint32_t>(nodes.size() - 1)};
  }

  Slot addEdge(Slot from, Slot to) {
    auto& edges = bands_.pieces[from.piece].edges;
    edges.push_back({from.index, to.index});
    return {from.piece, static_cast<uint32_t>(edges.size() - 1)};
  }

  Crossing cross(Slot from) {
    const auto [found, isNew] = crossings_.try_emplace({from.piece, from.index});
    if (isNew) {
      const Slot exit = addNode(from.piece, {{1, 1}, Piece::Pin::Bottom});
      const Slot entry = addNode(from.piece + 1, {{1, 1}, Piece::Pin::Top});
      bands_.seams[entry.piece].push_back({exit.index, entry.index});
      found->second = {addEdge(from, exit), entry};
    }
    return found->second;
  }

  std::vector<Slot> route(Edge edge) {
    Slot upper = bands_.nodes[edge.from];
    Slot lower = bands_.nodes[edge.to];
    if (upper.piece > lower.piece) std::swap(upper, lower);
    std::vector<Slot> parts;
    while (upper.piece < lower.piece) {
      const Crossing crossing = cross(upper);
      parts.push_back(crossing.lastPart);
      upper = crossing.entry;
    }
    parts.push_back(addEdge(upper, lower));
    return parts;
  }

  Bands bands_;
  std::map<std::pair<uint32_t, uint32_t>, Crossing> crossings_;
};

QRectF rectOf(const Piece& piece, const PieceGeometry& geometry, size_t node) {
  QRectF rect({}, piece.nodes[node].size);
  rect.moveCenter(geometry.centres[node]);
  return rect;
}

QRectF boundsOf(const Piece& piece, const PieceGeometry& geometry) {
  QRectF bounds;
  for (size_t node = 0; node < piece.nodes.size(); ++node) bounds |= rectOf(piece, geometry, node);
  return bounds;
}

/// Moves each piece below the one before, so that their ports face each other.
void stack(const Bands& bands, std::vector<PieceGeometry>& geometries) {
  QRectF above;
  for (size_t index = 0; index < geometries.size(); ++index) {
    PieceGeometry& geometry = geometries[index];
    const QRectF bounds = boundsOf(bands.pieces[index], geometry);
    std::vector<double> shifts;
    for (const Edge seam : bands.seams[index])
      shifts.push_back(geometries[index - 1].centres[seam.from].x() -
                       geometry.centres[seam.to].x());
    if (shifts.empty()) shifts.push_back(above.center().x() - bounds.center().x());
    std::ranges::sort(shifts);
    const double gap = bands.seams[index].empty()
                           ? 48
                           : std::clamp((shifts.back() - shifts.front()) / 4, 2.0, 160.0);

    const QPointF offset(shifts[shifts.size() / 2], above.bottom() + gap - bounds.top());
    for (QPointF& centre : geometry.centres) centre += offset;
    for (QPolygonF& curve : geometry.curves) curve.translate(offset);
    above = bounds.translated(offset);
  }
}

void append(QPainterPath& path, const QPolygonF& curve) {
  for (qsizetype at = 1; at + 2 < curve.size(); at += 3)
    path.cubicTo(curve[at], curve[at + 1], curve[at + 2]);
}

QPainterPath pathAlong(const std::vector<Slot>& route, const std::vector<PieceGeometry>& pieces) {
  QPainterPath path;
  for (const Slot part : route) {
    const QPolygonF& curve = pieces[part.piece].curves[part.index];
    if (path.elementCount() == 0) {
      path.moveTo(curve.front());
    } else {
      append(path, verticalCurve(path.currentPosition(), curve.front()));
    }
    append(path, curve);
  }
  return path;
}

}  // namespace

Layout layOut(const LayoutGraph& graph, Graphviz& graphviz, const Progress& progress,
              QDeadlineTimer deadline) {
  Layout layout;
  if (graph.nodes.empty()) return layout;
  const Bands bands = Cutter(graph).take();

  std::vector<PieceGeometry> geometries;
  for (auto& [geometry, isLate] : graphviz.arrange(bands.pieces, progress, deadline)) {
    const Piece& piece = bands.pieces[geometries.size()];
    layout.degraded |= !geometry && !isLate;
    layout.provisional |= isLate;
    geometries.push_back(geometry ? std::move(*geometry) : layeredGeometry(piece));
  }
  stack(bands, geometries);

  for (const Slot node : bands.nodes)
    layout.nodes.push_back(rectOf(bands.pieces[node.piece], geometries[node.piece], node.index));
  for (size_t index = 0; index < graph.edges.size(); ++index) {
    const Edge edge = graph.edges[index];
    const QPainterPath path = pathAlong(bands.routes[index], geometries);
    const bool upwards = bands.nodes[edge.from].piece > bands.nodes[edge.to].piece;
    layout.edges.push_back(upwards ? path.toReversed() : path);
  }
  return layout;
}

}  // namespace irscope
