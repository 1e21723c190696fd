#pragma once

#include <QImage>
#include <QWidget>

#include "core/runtime/comparison/comparison.h"
#include "core/runtime/picture/colours.h"
#include "core/runtime/picture/distribution.h"

namespace irscope {

class Job;

/// What the viewer shows, and how.
struct TensorScene {
  enum class Part : uint8_t { A, B, Difference };

  TensorPair tensors;
  Slicing slicing;
  ColourMap map = ColourMap::Viridis;
  /// For the pages that have room for only one.
  Part part = Part::Difference;
  bool sortsByError = true;
  std::optional<ValueGrid> grid;

  /// A, or B where there is none.
  const Tensor& lead() const { return tensors.a ? tensors.a : tensors.b; }
  bool canSubtract() const {
    return tensors.a && tensors.b && tensors.a.shape() == tensors.b.shape();
  }
  /// The plane of `part`, or of what there is in its place.
  Plane planeAt(const Slicing& at) const;
  ColourMap mapOfPart() const {
    return part == Part::Difference && canSubtract() ? ColourMap::Diverging : map;
  }
};

/// One way of looking at a tensor.
class TensorPage : public QWidget {
  Q_OBJECT

 public:
  /// What is slow goes through `job`.
  virtual void present(const TensorScene& scene, Job& job) = 0;

 signals:
  /// What is under the cursor; empty when nothing is.
  void probed(const QString& text);
};

QImage toQImage(const Image& image);
/// With its two ends written below.
void paintColourBar(QPainter& painter, const QRect& bar, const ColourScale& scale);
/// "0.1234", "NaN", "-Inf".
QString valueText(double value, int digits = 6);

}  // namespace irscope
