#pragma once

#include "views/graph/diagram/arrange.h"
#include "views/graph/grouping/presentation.h"
#include "views/graph/paint/scene.h"

namespace irscope {

/// All that it takes to draw a stage, on any thread.
struct DrawingOrder {
  SnapshotPtr snapshot;
  /// The scope to show, as a node of any stage; `None` for the default.
  Place owner;
  std::optional<size_t> block;
  Presentation presentation;
  Interest interest;
  const Theme* theme = &lightTheme();
  /// What is on show, if its boxes should be found again; see `ArrangeOptions`.
  DiagramPtr previous;
  bool keepsPlaces = true;
  QDeadlineTimer deadline{QDeadlineTimer::Forever};
};

struct Drawing {
  ScenePtr scene;
  /// From the previous diagram; empty if that was of another scope.
  BoxMatching matching;
};

/// Grouped, but with no geometry and with its texts whole.
Diagram draft(const DrawingOrder& order, const Progress& progress);
Drawing draw(const DrawingOrder& order, Graphviz& graphviz, const Progress& progress);

}  // namespace irscope
