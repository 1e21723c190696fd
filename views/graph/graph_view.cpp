#include "views/graph/graph_view.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QScopedValueRollback>
#include <QToolButton>

#include <algorithm>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/arrange.h"
#include "views/graph/layout/graphviz.h"

namespace irscope {
namespace {

constexpr size_t kMaxAnchors = 40;

/// A node that should stay where it is on screen.
struct Anchor {
  Place place;
  QPointF centre;
};

/// The selection if it is in sight, then the boxes nearest to the middle.
std::vector<Anchor> anchorsIn(const GraphCanvas& canvas) {
  const Diagram& diagram = *canvas.diagram();
  const QRectF visible = canvas.visibleRect();
  const GraphBox* selected = diagram.boxOf(canvas.emphasis().selected);
  const auto distance = [&](const GraphBox* box) {
    if (box == selected && visible.intersects(box->rect)) return -1.0;
    return (box->rect.center() - visible.center()).manhattanLength();
  };
  std::vector<const GraphBox*> boxes;
  for (const GraphBox& box : diagram.boxes)
    if (box.mark != Mark::Removed && box.kind != BoxKind::Stub) boxes.push_back(&box);
  const size_t count = std::min(boxes.size(), kMaxAnchors);
  std::ranges::partial_sort(boxes, boxes.begin() + count, {}, distance);
  boxes.resize(count);

  std::vector<Anchor> anchors;
  anchors.reserve(count);
  for (const GraphBox* box : boxes)
    anchors.push_back({diagram.snapshot->place.at(box->node), box->rect.center()});
  return anchors;
}

/// How far the first anchor that survived has moved.
std::optional<QPointF> driftOf(const std::vector<Anchor>& anchors, const Diagram& diagram,
                               const Progress& progress) {
  for (const Anchor& anchor : anchors) {
    const NodeId node = follow(anchor.place, diagram.snapshot->place, progress);
    const GraphBox* box = diagram.boxOf(node);
    if (box && (box->node == node || diagram.isControlFlow))
      return box->rect.center() - anchor.centre;
  }
  return std::nullopt;
}

QString trailOf(const Diagram& diagram, bool withFunction) {
  const Module& module = diagram.snapshot->module();
  QStringList steps;
  for (const Node* node = module.find(diagram.scope.owner); node && node->role != Role::Module;
       node = module.find(module.parent(node->id))) {
    const bool isFunction = node->role == Role::Function;
    if (!isFunction || withFunction) steps.prepend(qstr(isFunction ? node->name : describe(*node)));
    if (isFunction) break;
  }
  if (diagram.scope.block) steps << qcat("block ", *diagram.scope.block);
  if (diagram.isControlFlow) steps << "control flow";
  return steps.join("  ›  ");
}

}  // namespace

struct GraphView::Request {
  /// The scope to show, as a node of any stage; `None` for the default.
  Place owner;
  std::optional<size_t> block;
  std::vector<Anchor> anchors;
  std::optional<GraphCanvas::Camera> camera;
};

GraphView::GraphView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      canvas_(new GraphCanvas),
      back_(toolButton(Glyph::Left, "Back (Backspace)", [this] { goBack(); })),
      functions_(comboBox("Function", 8)),
      trail_(new ElidedLabel),
      graphviz_(std::make_shared<Graphviz>()),
      layout_(jobs, "Laying out the graph"),
      aligning_(jobs, "Scrolling along") {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column, "Graph");
  header->setSpacing(3);
  header->addSpacing(4);
  header->addWidget(back_);
  header->addWidget(functions_, 2);
  header->addWidget(trail_, 1);
  header->addWidget(toolButton(Glyph::Minus, "Zoom out (−)", [this] { canvas_->zoomBy(0.8); }));
  header->addWidget(toolButton(Glyph::Plus, "Zoom in (+)", [this] { canvas_->zoomBy(1.25); }));
  header->addWidget(toolButton(Glyph::Fit, "Fit (F)", [this] { canvas_->fit(); }));
  column->addWidget(canvas_);
  back_->hide();
  functions_->hide();
  functions_->setMaximumWidth(340);
  functions_->view()->setMinimumWidth(380);
  setFocusProxy(canvas_);
  connect(canvas_, &GraphCanvas::cameraMoved, this, [this] { emit viewpointMoved(viewpoint()); });

  connect(&selection_, &Selection::stageShown, this, &GraphView::showStage);
  connect(&selection_, &Selection::selected, this, &GraphView::showSelection);
  connect(canvas_, &GraphCanvas::boxOpened, this, &GraphView::open);
  connect(canvas_, &GraphCanvas::nodePicked, this, [this](NodeId node) {
    if (!isCurrent()) return;
    // What was clicked stays under the mouse.
    const GraphBox* box = canvas_->diagram()->boxOf(node);
    const QScopedValueRollback picking(picking_,
                                       box && canvas_->visibleRect().contains(box->rect.center()));
    selection_.select(node);
  });
  connect(functions_, &QComboBox::activated, this, [this](int index) {
    if (isCurrent()) selection_.select(selection_.snapshot()->functions[index]->id);
  });
}

bool GraphView::isCurrent() const {
  return canvas_->diagram() && canvas_->diagram()->snapshot == selection_.snapshot();
}

void GraphView::setReport(ReportPtr report) {
  report_ = std::move(report);
  updateEmphasis();
}

void GraphView::forgetPlace() {
  layout_.cancel();
  visits_.clear();
  revealPending_ = false;
  canvas_->setDiagram(nullptr);
}

Viewpoint GraphView::viewpoint() const {
  const DiagramPtr& diagram = canvas_->diagram();
  if (!diagram) return {};
  Viewpoint viewpoint{
      diagram->snapshot->place.at(diagram->scope.owner), {}, canvas_->camera().zoom};
  for (const Anchor& anchor : anchorsIn(*canvas_))
    viewpoint.anchors.push_back({anchor.place.node, anchor.centre - canvas_->camera().top});
  return viewpoint;
}

void GraphView::setViewpoint(const Viewpoint& viewpoint) {
  if (!canvas_->diagram()) return;
  std::vector<Anchor> anchors;
  for (const auto& [node, at] : viewpoint.anchors)
    anchors.push_back({viewpoint.place.at(node), at});
  aligning_.start([anchors, diagram = canvas_->diagram()](
                      const Progress& progress) { return driftOf(anchors, *diagram, progress); },
                  [this, zoom = viewpoint.zoom](std::optional<QPointF> top) {
                    if (top) canvas_->setCamera({*top, zoom});
                  });
}

void GraphView::showStage() {
  Request request;
  if (const DiagramPtr& before = canvas_->diagram()) {
    request.anchors = anchorsIn(*canvas_);
    request.block = before->scope.block;
    const Snapshot& snapshot = *before->snapshot;
    const bool holdsSelection = before->boxOf(canvas_->emphasis().selected) != nullptr;
    if (before->scope.owner != defaultScope(snapshot.module()).owner || holdsSelection)
      request.owner = snapshot.place.at(before->scope.owner);
  }
  const Snapshot& now = *selection_.snapshot();
  if (revealPending_ && selection_.node() != NodeId::None)
    request.owner = now.place.at(scopeShowing(now.module(), selection_.node()).owner);
  load(std::move(request));
}

void GraphView::showSelection() {
  updateEmphasis();
  const NodeId node = selection_.node();
  if (node == NodeId::None || picking_) return;
  if (!isCurrent()) {
    revealPending_ = true;
    return showStage();
  }
  const Module& module = selection_.snapshot()->module();
  const Scope scope = scopeShowing(module, node);
  const bool isFunction = module.node(node).role == Role::Function;
  if (scope == canvas_->diagram()->scope || (!isFunction && canvas_->diagram()->boxOf(node))) {
    layout_.cancel();
    return canvas_->reveal(node);
  }
  revealPending_ = true;
  enter(scope);
}

void GraphView::open(const GraphBox& box) {
  if (!isCurrent()) return;
  const Snapshot& snapshot = *selection_.snapshot();
  if (box.mark == Mark::Removed) return selection_.goTo(snapshot.changes->base.at(box.node));
  if (!box.inside) return canvas_->reveal(box.node);
  // Selecting a callee enters it here, and shows it in the other views too.
  if (box.kind == BoxKind::Op && box.inside->owner != box.node)
    return selection_.select(box.inside->owner);
  enter(*box.inside);
}

void GraphView::enter(const Scope& scope) {
  const Place& place = selection_.snapshot()->place;
  const Scope& shown = canvas_->diagram()->scope;
  if (!layout_.isRunning())
    visits_.push_back({place.at(shown.owner), shown.block, canvas_->camera()});
  load({.owner = place.at(scope.owner), .block = scope.block});
}

void GraphView::goBack() {
  if (!isCurrent()) return;
  const Snapshot& snapshot = *selection_.snapshot();
  if (!visits_.empty()) {
    const Visit visit = std::move(visits_.back());
    visits_.pop_back();
    const bool sameStage = visit.owner.module == snapshot.place.module;
    return load({.owner = visit.owner,
                 .block = visit.block,
                 .camera = sameStage ? std::optional(visit.camera) : std::nullopt});
  }
  const Scope& shown = canvas_->diagram()->scope;
  if (shown == defaultScope(snapshot.module())) return;
  const NodeId around = scopeShowing(snapshot.module(), shown.owner).owner;
  load({.owner = snapshot.place.at(around == shown.owner ? NodeId::None : around)});
}

void GraphView::load(Request request) {
  const auto camera = request.camera;
  layout_.start(
      [snapshot = selection_.snapshot(), graphviz = graphviz_,
       request = std::move(request)](const Progress& progress) {
        const Node* owner =
            snapshot->module().find(follow(request.owner, snapshot->place, progress));
        const bool found = owner && !owner->regions.empty();
        Scope scope = found ? Scope{owner->id} : defaultScope(snapshot->module());
        scope.block = request.block;
        Diagram diagram = buildDiagram(snapshot, scope, progress);
        arrange(diagram, *graphviz, progress);
        const auto drift = driftOf(request.anchors, diagram, progress);
        return std::pair(std::make_shared<const Diagram>(std::move(diagram)), drift);
      },
      [this, camera](const auto& result) {
        const auto& [diagram, drift] = result;
        canvas_->setDiagram(diagram);
        if (camera) {
          canvas_->setCamera(*camera);
        } else if (drift) {
          canvas_->setCamera({canvas_->camera().top + *drift, canvas_->camera().zoom});
        } else {
          canvas_->showStart();
        }
        if (std::exchange(revealPending_, false) || (!camera && !drift))
          canvas_->reveal(selection_.node());
        updateHeader();
        updateEmphasis();
      });
}

void GraphView::updateHeader() {
  const Diagram& diagram = *canvas_->diagram();
  const Snapshot& snapshot = *diagram.snapshot;
  const Node* shown = enclosingFunction(snapshot.module(), diagram.scope.owner);
  QStringList names;
  for (const Node* function : snapshot.functions) names << abridged(qstr(function->name), 120);
  functions_->clear();
  functions_->addItems(names);
  const auto found = std::ranges::find(snapshot.functions, shown);
  functions_->setCurrentIndex(shown ? static_cast<int>(found - snapshot.functions.begin()) : -1);
  functions_->setVisible(names.size() > 1);
  trail_->setText(trailOf(diagram, names.size() <= 1));
  back_->setVisible(!visits_.empty() || diagram.scope != defaultScope(snapshot.module()));
}

void GraphView::updateEmphasis() {
  if (!isCurrent()) return;
  const Snapshot& snapshot = *selection_.snapshot();
  Emphasis emphasis{.selected = selection_.node()};
  if (emphasis.selected != NodeId::None && !canvas_->diagram()->isControlFlow) {
    for (const ShapeOrigin* origin : snapshot.shapes.originsOf(emphasis.selected)) {
      emphasis.affected.insert(origin->affected.begin(), origin->affected.end());
      for (const NodeId node : pathFromOrigin(snapshot.module(), *origin, emphasis.selected))
        emphasis.path.insert(node);
    }
  }
  if (report_ && report_->prediction && report_->place.module == snapshot.place.module) {
    int index = 0;
    for (const Partition& partition : report_->prediction->partitions) {
      for (const NodeId node : partition.nodes) emphasis.predictedPartitions[node] = index;
      ++index;
    }
  }
  canvas_->setEmphasis(std::move(emphasis));
}

}  // namespace irscope
