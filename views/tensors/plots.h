#pragma once

#include "core/runtime/picture/distribution.h"
#include "views/tensors/tensor_page.h"

namespace irscope {

/// The values of the whole of A and of B over each other, and beside them those of A − B.
class Histograms : public TensorPage {
 public:
  struct Series {
    QString name;
    Summary summary;
    std::vector<int64_t> counts;
  };
  struct Plot {
    Bins bins;
    std::vector<Series> series;
    std::optional<ValueGrid> grid;
  };

  Histograms();

  void present(const TensorScene& scene, Job& job) override;
  const std::vector<Plot>& plots() const { return plots_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QRect frameOf(size_t plot) const;
  void paintPlot(QPainter& painter, size_t index) const;

  std::vector<Plot> plots_;
};

/// Each element of A against its like in B. Those that agree lie on the diagonal.
class Scatter : public TensorPage {
 public:
  Scatter();

  void present(const TensorScene& scene, Job& job) override;
  /// As `jointHistogramOf` gives them; empty unless there are two tensors of one shape.
  const std::vector<int64_t>& counts() const { return counts_; }
  const Bins& bins() const { return bins_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  QRect frame() const;

  Bins bins_;
  std::vector<int64_t> counts_;
};

}  // namespace irscope
