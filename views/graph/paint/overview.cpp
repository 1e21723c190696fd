#include "views/graph/paint/overview.h"

#include <algorithm>

#include "views/common/marks.h"

namespace irscope {
namespace {

Overview::Speck speckOf(const QRectF& rect, const QColor& colour) {
  return {static_cast<float>(rect.left()), static_cast<float>(rect.right()), rect.top(),
          rect.bottom(), colour.rgb()};
}

}  // namespace

Overview::Overview(const Picture& picture) : background_(picture.theme.canvas.rgb()) {
  std::vector<Speck> beacons;
  for (const GraphBox& box : picture.diagram.boxes) {
    boxes_.push_back(speckOf(box.rect, picture.solidOf(box)));
    if (const int partition = picture.lookOf(box).partition; partition >= 0)
      hulls_.push_back(speckOf(box.rect.adjusted(-40, -22, 40, 22),
                               mix(picture.theme.canvas, picture.theme.partition(partition), 0.4)));
    if (const auto beacon = picture.beaconOf(box)) {
      beacons.push_back(speckOf(box.rect, *beacon));
    } else if (box.mark != Mark::None) {
      landmarks_.push_back(speckOf(box.rect, picture.theme.of(toneOf(box.mark))));
    }
  }
  std::ranges::copy(beacons, std::back_inserter(landmarks_));

  // A link is a vertical line: from here, how far it goes sideways hardly shows.
  const QColor plain = mix(picture.theme.canvas, picture.theme.edge, 0.5);
  const QColor unknown = mix(picture.theme.canvas, picture.theme.unknown, 0.6);
  const std::vector<QRectF>& reaches = picture.diagram.linkBands.rects();
  for (size_t index = 0; index < reaches.size(); ++index) {
    const Link& link = picture.diagram.links[index];
    const double x = link.path.elementAt(link.path.elementCount() / 2).x;
    if (!link.isGhost)
      threads_.push_back(speckOf({x, reaches[index].top(), 0, reaches[index].height()},
                                 link.tone == Tone::Unknown ? unknown : plain));
  }
  for (auto* layer : {&hulls_, &threads_, &boxes_}) {
    std::ranges::stable_sort(*layer, {}, &Speck::top);
    for (const Speck& speck : *layer) reach_ = std::max(reach_, speck.bottom - speck.top);
  }
}

QImage Overview::render(const QRectF& area, QSize size) const {
  QImage image(size, QImage::Format_RGB32);
  if (image.isNull() || area.isEmpty()) return {};
  image.fill(background_);
  auto* pixels = reinterpret_cast<QRgb*>(image.bits());
  const int width = size.width();
  const int height = size.height();
  const double across = width / area.width();
  const double down = height / area.height();
  const auto pixel = [](double at, int limit) {
    return static_cast<int>(std::clamp(at, 0.0, limit + 0.0));
  };
  for (const auto* layer : {&hulls_, &threads_, &boxes_}) {
    const std::span<const Speck> specks(
        std::ranges::lower_bound(*layer, area.top() - reach_, {}, &Speck::top),
        std::ranges::upper_bound(*layer, area.bottom(), {}, &Speck::top));
    // Where each pixel would be written many times over, a sample gives the same picture.
    const size_t stride = specks.size() / (size_t{4} * width * height) + 1;
    for (size_t index = 0; index < specks.size(); index += stride) {
      const Speck* speck = &specks[index];
      if (speck->bottom < area.top() || speck->right < area.left()) continue;
      const int left = pixel((speck->left - area.left()) * across, width);
      const int top = pixel((speck->top - area.top()) * down, height);
      const int right = std::clamp(pixel((speck->right - area.left()) * across, width),
                                   std::min(left + 1, width), width);
      const int bottom = std::clamp(pixel((speck->bottom - area.top()) * down, height),
                                    std::min(top + 1, height), height);
      for (int y = top; y < bottom; ++y)
        std::fill(pixels + static_cast<size_t>(y) * width + left,
                  pixels + static_cast<size_t>(y) * width + right, speck->colour);
    }
  }
  return image;
}

}  // namespace irscope
