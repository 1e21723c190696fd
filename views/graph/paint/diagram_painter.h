#pragma once

#include "views/graph/paint/picture.h"

class QPainter;

namespace irscope {

/// Below this, boxes have no text.
inline constexpr double kZoomForTitles = 0.32;

/// Paints what lies within `visible`, in scene coordinates; the smaller `zoom`, the less detail.
void paintDiagram(QPainter& painter, const Picture& picture, const QRectF& visible, double zoom);

}  // namespace irscope
