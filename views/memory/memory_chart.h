#pragma once

#include <QWidget>

#include "core/compiler/analysis/memory.h"

namespace irscope {

/// Each buffer as a rectangle: its lifetime across, its place in the arena upwards. A line gives
/// the bytes that are live.
class MemoryChart : public QWidget {
  Q_OBJECT

 public:
  MemoryChart();

  void setReport(ModulePtr module, std::shared_ptr<const MemoryReport> report);
  void setMessage(const QString& message);
  void setSelected(NodeId node);
  QRectF rectOf(const Buffer& buffer) const;

 signals:
  void nodePicked(irscope::NodeId node);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QRectF plot() const;
  QPointF pointAt(size_t step, int64_t bytes) const;
  const Buffer* bufferAt(QPointF point) const;
  void paintAxes(QPainter& painter) const;
  void paintBuffers(QPainter& painter) const;
  void paintLiveBytes(QPainter& painter) const;

  ModulePtr module_;
  std::shared_ptr<const MemoryReport> report_;
  QString message_;
  NodeId selected_ = NodeId::None;
  /// The step that is, or that holds, the selected node.
  std::optional<size_t> selectedStep_;
};

}  // namespace irscope
