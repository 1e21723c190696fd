#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/report.h"
#include "views/common/viewpoint.h"
#include "views/graph/graph_canvas.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace irscope {

class Graphviz;
class Selection;

/// The graph of the stage on show, with the way into and out of functions and regions.
/// Its commands are its `actions()`.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  GraphView(Selection& selection, Jobs& jobs);

  GraphCanvas& canvas() const { return *canvas_; }
  /// Its partitions are tinted while its stage is on show.
  void setReport(ReportPtr report);
  /// The next stage is of another document.
  void forgetPlace();
  /// To where the user was before entering, else to the scope around this one.
  void goBack();

  Viewpoint viewpoint() const;
  /// Looks at the same nodes, as far as this stage has them. Emits nothing.
  void setViewpoint(const Viewpoint& viewpoint);

 signals:
  /// By the user's panning and zooming.
  void viewpointMoved(const irscope::Viewpoint& viewpoint);

 private:
  struct Request;
  struct Visit {
    Place owner;
    std::optional<size_t> block;
    GraphCanvas::Camera camera;
  };

  void showStage();
  void showSelection();
  void open(const GraphBox& box);
  void enter(const Scope& scope);
  void load(Request request);
  void updateHeader();
  void updateEmphasis();
  bool isCurrent() const;

  Selection& selection_;
  GraphCanvas* canvas_;
  QToolButton* back_;
  QComboBox* functions_;
  QLabel* trail_;
  std::shared_ptr<Graphviz> graphviz_;
  Job layout_;
  Job aligning_;
  ReportPtr report_;
  std::vector<Visit> visits_;
  /// Whether the diagram being made has to bring the selection into sight.
  bool revealPending_ = false;
  bool picking_ = false;
};

}  // namespace irscope
