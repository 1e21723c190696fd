#include "views/graph/layout/carry.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "views/graph/layout/band_index.h"
#include "views/graph/layout/rows.h"

namespace irscope {
namespace {

constexpr double kCarriedRowGap = 42;
/// Still enough for a shape and an arrowhead.
constexpr double kTightRowGap = 26;
constexpr double kRowPitch = kCarriedRowGap + 34;
constexpr double kCarriedNodeGap = 20;
constexpr double kTightNodeGap = 6;
/// Graphviz does better with more new nodes than this in one place.
constexpr size_t kMaxNewCluster = 32;

/// One of the old rows, and the count of new rows below it.
using RowKey = std::pair<int, int>;

class Carrier {
 public:
  Carrier(const LayoutGraph& graph, const Precedent& precedent)
      : graph_(graph),
        precedent_(precedent),
        order_(graph.nodes.size()),
        above_(graph.nodes.size()),
        below_(graph.nodes.size()),
        isKnown_(graph.nodes.size()),
        rows_(graph.nodes.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](uint32_t node) { return graph.nodes[node].rank; });
    for (const Edge edge : graph.edges) {
      above_[edge.to].push_back(edge.from);
      below_[edge.from].push_back(edge.to);
    }
    for (const uint32_t node : order_) isKnown_[node] = !precedent.nodes[node].isNull();
    for (const LayoutGraph::Node& node : graph.nodes)
      layout_.nodes.emplace_back(QPointF(), node.size);
  }

  std::optional<Layout> run() {
    if (std::ranges::count(isKnown_, true) * 2 < std::ssize(isKnown_)) return std::nullopt;
    findOldRows();
    const std::vector<int> limits = findLimits();
    if (hasLargeNewCluster()) return std::nullopt;
    chooseRows(limits);
    placeVertically();
    placeHorizontally();
    routeEdges();
    return std::move(layout_);
  }

 private:
  /// A gap that a removed node has left counts as a row too.
  void findOldRows() {
    std::vector<QRectF> known;
    std::ranges::remove_copy(precedent_.nodes, std::back_inserter(known), QRectF());
    std::ranges::sort(known, {}, [](const QRectF& rect) { return rect.center().y(); });
    double bottom = known.front().top();
    for (const QRectF& rect : known) {
      if (oldMiddles_.empty() || rect.center().y() > oldMiddles_.back() + 1) {
        const double room = rect.top() - bottom - kCarriedRowGap;
        const int spare = static_cast<int>((room + 12) / kRowPitch);
        for (int row = 0; row < spare; ++row)
          oldMiddles_.push_back(bottom + kCarriedRowGap / 2 + room * (row + 0.5) / spare);
        oldMiddles_.push_back(rect.center().y());
      }
      bottom = std::max(bottom, rect.bottom());
    }
    for (const uint32_t node : order_) {
      if (!isKnown_[node]) continue;
      const double middle = precedent_.nodes[node].center().y();
      rows_[node].first = static_cast<int>(std::ranges::lower_bound(oldMiddles_, middle - 1.5) -
                                           oldMiddles_.begin());
    }
  }

  /// For each node the old row that it must stay above. A node that now feeds one above it has to
  /// give up its place.
  std::vector<int> findLimits() {
    std::vector<int> limits(order_.size(), static_cast<int>(oldMiddles_.size()));
    for (const uint32_t node : std::views::reverse(order_)) {
      int latest = INT_MAX;
      for (const uint32_t user : below_[node]) {
        limits[node] = std::min(limits[node], isKnown_[user] ? rows_[user].first : limits[user]);
        latest = std::min(latest, rows_[user].first - 1);
      }
      if (rows_[node].first >= limits[node]) isKnown_[node] = false;
      // For now, as low as it can be.
      if (!isKnown_[node]) rows_[node].first = std::clamp(latest, -1, limits[node] - 1);
    }
    return limits;
  }

  bool hasLargeNewCluster() const {
    std::vector<bool> seen = isKnown_;
    for (const uint32_t start : order_) {
      if (seen[start]) continue;
      seen[start] = true;
      std::vector<uint32_t> cluster{start};
      for (size_t next = 0; next < cluster.size(); ++next) {
        for (const auto* side : {&above_[cluster[next]], &below_[cluster[next]]}) {
          for (const uint32_t neighbour : *side) {
            if (!seen[neighbour]) cluster.push_back(neighbour);
            seen[neighbour] = true;
          }
        }
        if (cluster.size() > kMaxNewCluster) return true;
      }
    }
    return false;
  }

  void chooseRows(const std::vector<int>& limits) {
    for (const uint32_t node : order_) {
      if (isKnown_[node] || above_[node].empty()) continue;
      RowKey lowest{-1, 0};
      for (const uint32_t source : above_[node]) lowest = std::max(lowest, rows_[source]);
      rows_[node] = lowest.first + 1 < limits[node] ? RowKey{lowest.first + 1, 0}
                                                    : RowKey{lowest.first, lowest.second + 1};
    }
  }

  void placeVertically() {
    for (const uint32_t node : order_) members_[rows_[node]].push_back(node);
    double shift = 0;
    std::optional<double> bottom;
    bool followsNewRow = false;
    for (const auto& [key, members] : members_) {
      double half = 0;
      for (const uint32_t node : members) half = std::max(half, layout_.nodes[node].height() / 2);
      const bool isNew = key.first < 0 || key.second > 0;
      const double gap = isNew || followsNewRow ? kCarriedRowGap : kTightRowGap;
      const double old =
          key.first < 0 ? oldMiddles_.front() - 2 * kRowPitch : oldMiddles_[key.first];
      const double middle = bottom ? std::max(old + shift, *bottom + gap + half) : old;
      if (!isNew) shift = middle - old;
      for (const uint32_t node : members) layout_.nodes[node].moveCenter({0, middle});
      bottom = middle + half;
      followsNewRow = isNew;
    }
  }

  void placeHorizontally() {
    std::vector<bool> isPlaced(order_.size());
    std::map<RowKey, std::vector<Stretch>> taken;
    const auto place = [&](uint32_t node, double x) {
      QRectF& rect = layout_.nodes[node];
      rect.moveLeft(x - rect.width() / 2);
      taken[rows_[node]].emplace_back(rect.left(), rect.right());
      isPlaced[node] = true;
    };
    const auto placeNear = [&](uint32_t node, double x, double gap) {
      place(node, nearestFree(taken[rows_[node]], x, layout_.nodes[node].width() / 2 + gap));
    };
    // Those that have not grown cannot collide, so they come first.
    for (const uint32_t node : order_)
      if (isKnown_[node] && layout_.nodes[node].width() <= precedent_.nodes[node].width() + 0.5)
        place(node, precedent_.nodes[node].center().x());
    for (const uint32_t node : order_)
      if (isKnown_[node] && !isPlaced[node])
        placeNear(node, precedent_.nodes[node].center().x(), kTightNodeGap);

    const auto placeByNeighbours = [&](uint32_t node, bool must) {
      if (isPlaced[node]) return;
      double sum = 0;
      int count = 0;
      for (const auto* side : {&above_[node], &below_[node]}) {
        for (const uint32_t neighbour : *side) {
          if (!isPlaced[neighbour]) continue;
          sum += layout_.nodes[neighbour].center().x();
          ++count;
        }
      }
      if (count > 0 || must) placeNear(node, sum / std::max(count, 1), kCarriedNodeGap);
    };
    for (const uint32_t node : order_) placeByNeighbours(node, false);
    for (const uint32_t node : std::views::reverse(order_)) placeByNeighbours(node, true);
  }

  /// How far a node has moved down, if that is all that happened to it.
  std::optional<double> dropOf(uint32_t node) const {
    const QRectF& before = precedent_.nodes[node];
    const QRectF& now = layout_.nodes[node];
    const double change = std::abs(before.left() - now.left()) +
                          std::abs(before.width() - now.width()) +
                          std::abs(before.height() - now.height());
    return isKnown_[node] && change < 0.5 ? std::optional(now.top() - before.top()) : std::nullopt;
  }

  /// An edge keeps its path unless something has come into its way, or has left it.
  void routeEdges() {
    std::vector<QRectF> arrivals;
    for (const uint32_t node : order_)
      if (!dropOf(node)) arrivals.push_back(layout_.nodes[node]);
    const BandIndex arrived(std::move(arrivals));
    const BandIndex vacated(precedent_.vacated);
    std::optional<Router> router;
    for (size_t index = 0; index < graph_.edges.size(); ++index) {
      const auto [from, to] = graph_.edges[index];
      const QPainterPath& before = precedent_.edges[index];
      const auto drop = dropOf(from);
      const auto endDrop = dropOf(to);
      if (!before.isEmpty() && drop && endDrop && std::abs(*drop - *endDrop) < 0.5) {
        const QRectF reach = before.controlPointRect().adjusted(-4, 8, 4, -8);
        if (vacated.meeting(reach).empty() && arrived.meeting(reach.translated(0, *drop)).empty()) {
          layout_.edges.push_back(before.translated(0, *drop));
          continue;
        }
      }
      if (!router) router.emplace(layout_.nodes);
      layout_.edges.push_back(router->route(layout_.nodes[from], layout_.nodes[to]));
    }
  }

  const LayoutGraph& graph_;
  const Precedent& precedent_;
  /// From the top down.
  std::vector<uint32_t> order_;
  std::vector<std::vector<uint32_t>> above_;
  std::vector<std::vector<uint32_t>> below_;
  std::vector<bool> isKnown_;
  std::vector<double> oldMiddles_;
  std::vector<RowKey> rows_;
  std::map<RowKey, std::vector<uint32_t>> members_;
  Layout layout_;
};

bool isUnchanged(const LayoutGraph& graph, const Precedent& precedent) {
  return precedent.vacated.empty() &&
         std::ranges::none_of(precedent.edges, &QPainterPath::isEmpty) &&
         std::ranges::equal(graph.nodes, precedent.nodes, {}, &LayoutGraph::Node::size,
                            &QRectF::size);
}

}  // namespace

std::optional<Layout> carryOver(const LayoutGraph& graph, const Precedent& precedent) {
  if (isUnchanged(graph, precedent)) return Layout{precedent.nodes, precedent.edges};
  const auto closesCycle = [&](Edge edge) {
    return graph.nodes[edge.from].rank >= graph.nodes[edge.to].rank;
  };
  if (graph.nodes.empty() || std::ranges::any_of(graph.edges, closesCycle)) return std::nullopt;
  return Carrier(graph, precedent).run();
}

}  // namespace irscope
