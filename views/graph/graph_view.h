#pragma once

#include <QWidget>

#include "views/common/jobs.h"
#include "views/common/viewpoint.h"
#include "views/graph/graph_canvas.h"
#include "views/graph/paint/drawing.h"

class QComboBox;
class QLabel;
class QToolButton;

namespace irscope {

class SearchBar;
class Selection;

/// The graph of the stage on show, with the way into and out of functions, regions and groups.
/// Its commands are its `actions()`.
class GraphView : public QWidget {
  Q_OBJECT

 public:
  /// With the installed layout worker, unless another is given.
  GraphView(Selection& selection, Jobs& jobs, std::shared_ptr<Graphviz> graphviz = nullptr);

  GraphCanvas& canvas() const { return *canvas_; }
  /// Its partitions are tinted while its stage is on show.
  void setReport(ReportPtr report);
  /// The next stage is of another document.
  void forgetPlace();
  /// The same, and shows it as such a document opens.
  void startOn(const Timeline& timeline);
  /// To where the user was before entering, else to the scope around this one.
  void goBack();

  /// From now on, it groups and opens what the other does.
  void imitate(const GraphView& other);

  Viewpoint viewpoint() const;
  /// Looks at the same nodes, as far as this stage has them. Emits nothing.
  void setViewpoint(const Viewpoint& viewpoint);

 signals:
  /// By the user's panning and zooming.
  void viewpointMoved(const irscope::Viewpoint& viewpoint);
  /// A new diagram is on show.
  void drawn();
  void splitRequested(const std::string& tensor);

 protected:
  void changeEvent(QEvent* event) override;

 private:
  struct Visit {
    Place owner;
    std::optional<size_t> block;
    GraphCanvas::Camera camera;
  };

  /// Where to look once a new diagram is there. By default the picture holds still.
  struct Arrival {
    std::optional<GraphCanvas::Camera> camera;
    /// The key of a group that was opened or closed.
    std::optional<size_t> group;
    /// Shows all of it if it is small, else the selection if there is one.
    bool startsOver = false;
    bool revealsRewrite = false;
  };

  // In graph_view_commands.cpp.
  void addCommands();
  void addGroupingCommands();
  void addTracingCommands();
  void layOutWidgets();
  void askToExport();
  /// Writes what is on show, in the format that the extension names.
  void exportTo(const QString& path);
  /// What the selected op hands on, if the model can be cut there; else empty.
  std::string tensorToSplitAt() const;
  void toggleGroup(int index);
  void stepGroup(int index, int step);
  /// The repeat that the selection is in, else the one nearest to the middle of the view.
  void stepNearestRepeat(int step);
  void closeGroupOfSelection();
  void showSwitches();
  void updateHeader();

  void showStage();
  void showSelection();
  void open(const GraphBox& box);
  void enter(const Scope& scope);
  Interest interest() const;
  /// For the scope on show, in the stage on show.
  DrawingOrder currentOrder() const;
  /// After a change of `presentation_`.
  void redraw(const Arrival& arrival, bool keepsPlaces);
  void load(DrawingOrder order, const Arrival& arrival);
  void arrive(const Drawing& drawing, const Arrival& arrival);
  void present(ScenePtr scene);
  void prepareNeighbours();
  void revealRewrite();
  void updateEmphasis();
  bool isCurrent() const;

  Selection& selection_;
  Jobs& jobs_;
  GraphCanvas* canvas_;
  SearchBar* search_;
  QToolButton* back_;
  QComboBox* functions_;
  QLabel* trail_;
  std::shared_ptr<Graphviz> graphviz_;
  Job layout_;
  Job preparing_;
  Job emphasizing_;
  Job aligning_;
  Job exporting_;
  ReportPtr report_;
  Presentation presentation_;
  Trace trace_ = Trace::None;
  bool showsNeighbourhood_ = false;
  std::vector<Visit> visits_;
  /// Asked for while there was no diagram to look at.
  std::optional<Viewpoint> pendingViewpoint_;
  /// Whether the diagram being made has to bring the selection into sight.
  bool revealPending_ = false;
  /// The selection is being changed from here.
  bool picking_ = false;
  /// The camera moves because another view has.
  bool isFollowing_ = false;
};

}  // namespace irscope
