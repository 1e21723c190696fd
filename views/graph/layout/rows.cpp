#include "views/graph/layout/rows.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "views/graph/layout/piece.h"

namespace irscope {
namespace {

constexpr double kLaneClearance = 14;

void bendTo(QPainterPath& path, QPointF to) {
  const QPolygonF curve = verticalCurve(path.currentPosition(), to);
  path.cubicTo(curve[1], curve[2], curve[3]);
}

}  // namespace

double nearestFree(std::vector<Stretch> taken, double wanted, double clearance) {
  std::ranges::sort(taken);
  for (size_t index = 0; index < taken.size();) {
    const double left = taken[index].first - clearance;
    double right = taken[index].second + clearance;
    for (++index; index < taken.size() && taken[index].first - clearance < right; ++index)
      right = std::max(right, taken[index].second + clearance);
    if (wanted > left && wanted < right) return wanted - left < right - wanted ? left : right;
  }
  return wanted;
}

Router::Router(std::span<const QRectF> nodes) {
  std::map<int64_t, Row> rows;
  for (const QRectF& node : nodes) {
    const auto key = static_cast<int64_t>(std::floor(node.center().y() + 0.123));
    Row& row = rows.try_emplace(key, node.top(), node.bottom()).first->second;
    row.top = std::min(row.top, node.top());
    row.bottom = std::max(row.bottom, node.bottom());
    row.taken.emplace_back(node.left(), node.right());
  }
  for (auto& [middle, row] : rows) rows_.push_back(std::move(row));
}

size_t Router::rowOf(const QRectF& node) const {
  return std::ranges::lower_bound(rows_, node.center().y(), {}, &Row::bottom) - rows_.begin();
}

double Router::claimLane(size_t first, size_t end, double from, double to) {
  std::vector<Stretch> taken;
  for (size_t row = first; row < end; ++row)
    std::ranges::copy(rows_[row].taken, std::back_inserter(taken));
  const double belowSource = nearestFree(taken, from, kLaneClearance);
  const double aboveTarget = nearestFree(std::move(taken), to, kLaneClearance);
  const auto detour = [&](double x) { return std::abs(x - from) + std::abs(x - to); };
  const double lane = detour(aboveTarget) < detour(belowSource) ? aboveTarget : belowSource;
  for (size_t row = first; row < end; ++row) rows_[row].taken.emplace_back(lane, lane);
  return lane;
}

QPainterPath Router::route(const QRectF& from, const QRectF& to) {
  const size_t first = rowOf(from);
  const size_t last = rowOf(to);
  double x = from.center().x();
  QPainterPath path({x, from.bottom()});
  path.lineTo(x, rows_[first].bottom);
  if (last > first + 1) {
    x = claimLane(first + 1, last, x, to.center().x());
    bendTo(path, {x, rows_[first + 1].top});
    path.lineTo(x, rows_[last - 1].bottom);
  }
  // Edges from different sides arrive apart.
  const double reach = std::max(to.width() / 2 - 14, 0.0);
  x = to.center().x() + std::clamp((x - to.center().x()) / 3, -reach, reach);
  bendTo(path, {x, rows_[last].top});
  path.lineTo(x, to.top());
  return path;
}

}  // namespace irscope
