#pragma once

#include <QWidget>

#include "core/runtime/accuracy/search.h"

namespace irscope {

/// The error of each model that a search has tried, against the size of its weights.
class CostChart : public QWidget {
  Q_OBJECT

 public:
  CostChart();

  void setSearch(SearchResult search, double budget);
  void setMarked(size_t attempt);
  QPointF pointOf(size_t attempt) const;

 signals:
  void attemptChosen(size_t attempt);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QRectF plot() const;
  QPointF place(double bytes, double error) const;
  void paintAxes(QPainter& painter) const;

  SearchResult search_;
  double budget_ = 0;
  size_t marked_ = 0;
  /// Where the axes end. Both start at 0.
  double mostBytes_ = 1;
  double mostError_ = 1;
};

}  // namespace irscope
