#pragma once

#include <QRectF>

#include <cstdint>
#include <vector>

namespace irscope {

/// Finds the rectangles that meet another without looking at the rest. Graphs are tall, so it
/// sorts them into horizontal bands.
class BandIndex {
 public:
  BandIndex() = default;
  explicit BandIndex(std::vector<QRectF> rects);

  /// Compact, for those who must go through all of them.
  const std::vector<QRectF>& rects() const { return rects_; }
  /// Each once, from the top down.
  std::vector<uint32_t> meeting(const QRectF& area) const;

 private:
  size_t bandAt(double y) const;

  std::vector<QRectF> rects_;
  double top_ = 0;
  std::vector<std::vector<uint32_t>> bands_{1};
};

}  // namespace irscope
