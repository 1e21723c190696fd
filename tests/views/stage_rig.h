#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/selection.h"

namespace irscope::test {

/// A selection and its jobs, for a view that is tested without the window.
class StageRig {
 public:
  Jobs jobs;
  Selection selection;
  TimelinePtr timeline;

  /// A relative path is within this checkout.
  void open(const std::string& path, PipelineOptions options = {});
  void paste(const std::string& text);
  /// By name or index. The selection follows.
  void show(const std::string& stage);
  void show(const SnapshotPtr& snapshot);
  void select(const std::string& name);
  NodeId node(const std::string& name) const;
  std::string selectedName() const;

  /// Shows the widget, with the focus.
  void activate(QWidget& view, QSize size);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const QString& text);
  void click(QWidget* widget, QPointF point, Qt::KeyboardModifiers modifiers = {});
  /// Handles events until no job is left.
  void settle();
};

}  // namespace irscope::test
