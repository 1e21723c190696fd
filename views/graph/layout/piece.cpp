#include "views/graph/layout/piece.h"

#include <algorithm>
#include <climits>
#include <map>

namespace irscope {
namespace {

using Adjacency = std::vector<std::vector<uint32_t>>;

constexpr double kNodeGap = 26;
constexpr double kRowGap = 44;

/// Depth first. Each node comes after its successors, cycles apart.
std::vector<uint32_t> postOrder(const Adjacency& successors) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<uint32_t, size_t>> stack;
  for (uint32_t root = 0; root < successors.size(); ++root) {
    if (seen[root]) continue;
    seen[root] = true;
    stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [node, visited] = stack.back();
      if (visited == successors[node].size()) {
        order.push_back(node);
        stack.pop_back();
      } else if (const uint32_t next = successors[node][visited++]; !seen[next]) {
        seen[next] = true;
        stack.emplace_back(next, 0);
      }
    }
  }
  return order;
}

std::map<int, std::vector<uint32_t>> rowsOf(const Piece& piece) {
  const std::vector<int> ranks = rankNodes(piece.nodes.size(), piece.edges);
  std::map<int, std::vector<uint32_t>> rows;
  for (uint32_t node = 0; node < ranks.size(); ++node) {
    const Piece::Pin pin = piece.nodes[node].pin;
    const int pinned = pin == Piece::Pin::Top ? INT_MIN : INT_MAX;
    rows[pin == Piece::Pin::None ? ranks[node] : pinned].push_back(node);
  }
  return rows;
}

}  // namespace

std::vector<int> rankNodes(size_t count, const std::vector<Edge>& edges) {
  Adjacency successors(count);
  for (const Edge edge : edges) successors[edge.from].push_back(edge.to);
  const std::vector<uint32_t> order = postOrder(successors);
  std::vector<size_t> position(count);
  for (size_t index = 0; index < count; ++index) position[order[index]] = index;
  for (uint32_t node = 0; node < count; ++node)
    std::erase_if(successors[node], [&](uint32_t to) { return position[to] >= position[node]; });

  std::vector<int> ranks(count);
  for (size_t index = count; index-- > 0;)
    for (const uint32_t to : successors[order[index]])
      ranks[to] = std::max(ranks[to], ranks[order[index]] + 1);
  for (const uint32_t node : order) {
    if (successors[node].empty()) continue;
    ranks[node] = INT_MAX;
    for (const uint32_t to : successors[node]) ranks[node] = std::min(ranks[node], ranks[to] - 1);
  }
  return ranks;
}

PieceGeometry layeredGeometry(const Piece& piece) {
  Adjacency predecessors(piece.nodes.size());
  for (const Edge edge : piece.edges) predecessors[edge.to].push_back(edge.from);

  PieceGeometry geometry{.centres = std::vector<QPointF>(piece.nodes.size())};
  auto& centres = geometry.centres;
  double top = 0;
  for (auto& [rank, row] : rowsOf(piece)) {
    double width = 0;
    double height = 0;
    for (const uint32_t node : row) {
      width += piece.nodes[node].size.width() + kNodeGap;
      height = std::max(height, piece.nodes[node].size.height());
      for (const uint32_t from : predecessors[node])
        centres[node].rx() += centres[from].x() / static_cast<double>(predecessors[node].size());
    }
    std::ranges::stable_sort(row, {}, [&](uint32_t node) { return centres[node].x(); });
    double left = -width / 2;
    for (const uint32_t node : row) {
      const double slot = piece.nodes[node].size.width() + kNodeGap;
      centres[node] = {left + slot / 2, top + height / 2};
      left += slot;
    }
    top += height + kRowGap;
  }
  for (const Edge edge : piece.edges) geometry.curves.push_back(directCurve(piece, geometry, edge));
  return geometry;
}

QPolygonF verticalCurve(QPointF from, QPointF to) {
  const QPointF pull(0, std::max(std::abs(to.y() - from.y()) / 2, 1.0));
  return QList<QPointF>{from, from + pull, to - pull, to};
}

QPolygonF directCurve(const Piece& piece, const PieceGeometry& geometry, Edge edge) {
  const auto halfHeight = [&](uint32_t node) {
    return QPointF(0, piece.nodes[node].size.height() / 2);
  };
  return verticalCurve(geometry.centres[edge.from] + halfHeight(edge.from),
                       geometry.centres[edge.to] - halfHeight(edge.to));
}

}  // namespace irscope
