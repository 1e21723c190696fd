#pragma once

#include "views/tensors/tensor_page.h"

class QScrollBar;

namespace irscope {

/// Every channel of a tensor as a thumbnail, on one colour scale.
class ChannelGrid : public TensorPage {
  Q_OBJECT

 public:
  struct Tile {
    int64_t channel = 0;
    QImage image;
    /// Empty with only one tensor.
    std::optional<ErrorMeasures> error;
  };

  ChannelGrid();

  void present(const TensorScene& scene, Job& job) override;
  const std::vector<Tile>& tiles() const { return tiles_; }
  QRect tileRect(size_t index) const;

 signals:
  void channelOpened(int64_t channel);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  int columnCount() const;
  /// The tiles that may be in sight: the first, and the one after the last.
  std::pair<size_t, size_t> inSight() const;
  const Tile* tileAt(QPoint position) const;
  void fitScrollBar();

  QScrollBar* scroll_;
  std::vector<Tile> tiles_;
  ColourScale scale_;
  int64_t current_ = 0;
};

}  // namespace irscope
