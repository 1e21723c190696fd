#include "views/graph/layout/band_index.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr double kBandHeight = 1024;

}  // namespace

BandIndex::BandIndex(std::vector<QRectF> rects) : rects_(std::move(rects)) {
  if (rects_.empty()) return;
  top_ = std::ranges::min(rects_, {}, &QRectF::top).top();
  const double bottom = std::ranges::max(rects_, {}, &QRectF::bottom).bottom();
  bands_.resize(static_cast<size_t>((bottom - top_) / kBandHeight) + 1);
  for (uint32_t index = 0; index < rects_.size(); ++index)
    for (size_t band = bandAt(rects_[index].top()); band <= bandAt(rects_[index].bottom()); ++band)
      bands_[band].push_back(index);
}

size_t BandIndex::bandAt(double y) const {
  const auto last = static_cast<double>(bands_.size() - 1);
  return static_cast<size_t>(std::clamp((y - top_) / kBandHeight, 0.0, last));
}

std::vector<uint32_t> BandIndex::meeting(const QRectF& area) const {
  std::vector<uint32_t> found;
  const size_t first = bandAt(area.top());
  const size_t last = bandAt(area.bottom());
  for (size_t band = first; band <= last; ++band) {
    for (const uint32_t index : bands_[band]) {
      const QRectF& rect = rects_[index];
      const bool meets = rect.top() <= area.bottom() && rect.bottom() >= area.top() &&
                         rect.left() <= area.right() && rect.right() >= area.left();
      if (meets && (band == first || bandAt(rect.top()) == band)) found.push_back(index);
    }
  }
  return found;
}

}  // namespace irscope
