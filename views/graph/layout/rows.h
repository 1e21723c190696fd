#pragma once

#include <QPainterPath>
#include <QRectF>

#include <span>
#include <vector>

namespace irscope {

/// A stretch of x that is taken.
using Stretch = std::pair<double, double>;

/// The x nearest to `wanted` that is at least `clearance` from all of `taken`.
double nearestFree(std::vector<Stretch> taken, double wanted, double clearance);

/// Finds ways for edges between nodes that stand in rows. An edge bends only in the gaps between
/// rows, and goes straight down through a lane that is free in all the rows that it passes.
class Router {
 public:
  /// The nodes of a row have the same middle height.
  explicit Router(std::span<const QRectF> nodes);

  /// `from` must be in a row above `to`. Later edges keep clear of its lane.
  QPainterPath route(const QRectF& from, const QRectF& to);

 private:
  struct Row {
    double top = 0;
    double bottom = 0;
    std::vector<Stretch> taken;
  };

  size_t rowOf(const QRectF& node) const;
  double claimLane(size_t first, size_t end, double from, double to);

  std::vector<Row> rows_;
};

}  // namespace irscope
