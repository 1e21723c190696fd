#pragma once

#include <QWidget>

#include "core/runtime/picture/error_axis.h"

namespace irscope {

/// Each layer's relative error against its depth, with its local error as a ring.
class ErrorChart : public QWidget {
  Q_OBJECT

 public:
  ErrorChart();

  void setLayers(const std::vector<TensorComparison>& layers);
  void setChosen(std::optional<size_t> layer);
  QPointF pointOf(size_t layer) const;

 signals:
  void layerChosen(size_t layer);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Point {
    QString name;
    double error = 0;
    std::optional<double> local;
    bool ok = true;
    bool isAtFault = false;
  };

  QRectF plot() const;
  double yOf(double error) const;
  size_t layerNear(QPointF position) const;
  void paintAxes(QPainter& painter) const;

  std::vector<Point> points_;
  ErrorAxis axis_;
  std::optional<size_t> chosen_;
};

}  // namespace irscope
