#include "views/tensors/tensor_page.h"

#include <QPainter>

#include "views/common/theme.h"

namespace irscope {

Plane TensorScene::planeAt(const Slicing& at) const {
  if (part == Part::Difference && canSubtract()) {
    return difference(planeOf(tensors.a, at), planeOf(tensors.b, at));
  }
  return planeOf(part == Part::B && tensors.b ? tensors.b : lead(), at);
}

QImage toQImage(const Image& image) {
  return QImage(reinterpret_cast<const uchar*>(image.pixels.data()), static_cast<int>(image.width),
                static_cast<int>(image.height), QImage::Format_RGB32)
      .copy();
}

void paintColourBar(QPainter& painter, const QRect& bar, const ColourScale& scale) {
  for (int x = 0; x < bar.width(); ++x) {
    painter.fillRect(bar.left() + x, bar.top(), 1, bar.height(),
                     QColor(scale.colourAt((x + 0.5) / bar.width())));
  }
  const QRect labels(bar.left(), bar.bottom() + 2, bar.width(), 15);
  const int digits = bar.width() < 130 ? 2 : 3;
  painter.setFont(uiFont(11));
  painter.setPen(theme().muted);
  painter.drawText(labels, Qt::AlignLeft, valueText(scale.low, digits));
  painter.drawText(labels, Qt::AlignRight, valueText(scale.high, digits));
}

QString valueText(double value, int digits) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  // Indices and sizes are shown whole.
  if (value == std::trunc(value) && std::abs(value) < (digits < 6 ? 1e5 : 1e15)) {
    return QString::number(static_cast<qlonglong>(value));
  }
  return QString::number(value, 'g', digits);
}

}  // namespace irscope
