#include "views/graph/graph_view.h"

#include <QComboBox>
#include <QEvent>
#include <QScopedValueRollback>
#include <QToolButton>

#include <algorithm>

#include "views/common/icons.h"
#include "views/common/marks.h"
#include "views/common/selection.h"
#include "views/common/widgets.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/layout/graphviz.h"
#include "views/graph/search_bar.h"

namespace irscope {
namespace {

/// Then plain rows are shown, until Graphviz is done.
constexpr std::chrono::milliseconds kFirstPictureDelay{1000};

constexpr size_t kMaxPreparedBoxes = 10'000;

/// How far the picture has moved around the middle of the view.
std::optional<QPointF> driftOf(const GraphCanvas& canvas, const Drawing& drawing) {
  if (drawing.matching.empty()) return std::nullopt;
  for (const uint32_t box : canvas.boxesNearby())
    if (const auto now = drawing.matching[box])
      return drawing.scene->diagram->boxes[*now].rect.center() -
             canvas.diagram()->boxes[box].rect.center();
  return std::nullopt;
}

/// The middle of a group's top edge, whether it is open or closed.
std::optional<QPointF> headOf(const Diagram& diagram, size_t key) {
  const auto group = std::ranges::find_if(
      diagram.groups, [&](const BoxGroup& each) { return each.key == key && each.box; });
  if (group == diagram.groups.end()) return std::nullopt;
  const GraphBox& box = diagram.boxes[*group->box];
  // A stepper stays under the mouse.
  return QPointF(group->stepsThrough ? box.rect.right() : box.rect.center().x(),
                 group->isOpen ? BoxStyle::tabRect(box, group->tab).top() : box.rect.top());
}

std::shared_ptr<const OpGathering> gatheringOf(const Diagram& diagram, const GraphBox& box) {
  if (box.kind != BoxKind::Group || box.isPill) return nullptr;
  const BoxGroup& group = diagram.groups[box.closedGroup];
  if (group.node != NodeId::None) return nullptr;
  return std::make_shared<const OpGathering>(
      (group.title.isEmpty() ? box.title : group.title).toStdString(), group.members);
}

void keepOpen(Presentation& presentation, const Diagram& diagram, const GraphBox& box) {
  for (int index = box.group; index >= 0; index = diagram.groups[index].parent) {
    const BoxGroup& group = diagram.groups[index];
    presentation.open[group.key] = true;
    if (group.stepsThrough && group.copy) presentation.shownCopy[group.key] = *group.copy;
  }
}

}  // namespace

GraphView::GraphView(Selection& selection, Jobs& jobs, std::shared_ptr<Graphviz> graphviz)
    : selection_(selection),
      jobs_(jobs),
      canvas_(new GraphCanvas),
      search_(new SearchBar(selection, jobs)),
      back_(toolButton(Glyph::Left, "Leave (Backspace)", [this] { goBack(); })),
      functions_(comboBox("Function", 8)),
      trail_(new ElidedLabel),
      graphviz_(graphviz ? std::move(graphviz) : std::make_shared<Graphviz>()),
      layout_(jobs, "Laying out the graph"),
      preparing_(jobs, "Preparing the next stage", [](const QString&) {}),
      emphasizing_(jobs, "Colouring the graph"),
      aligning_(jobs, "Scrolling along"),
      exporting_(jobs, "Exporting the graph") {
  addCommands();
  layOutWidgets();

  connect(&selection_, &Selection::stageShown, this, &GraphView::showStage);
  connect(&selection_, &Selection::selected, this, &GraphView::showSelection);
  connect(&selection_, &Selection::overlayChanged, this, &GraphView::updateEmphasis);
  connect(search_, &SearchBar::foundChanged, this, &GraphView::updateEmphasis);
  connect(search_, &SearchBar::dismissed, canvas_, qOverload<>(&QWidget::setFocus));
  connect(canvas_, &GraphCanvas::boxOpened, this, &GraphView::open);
  connect(canvas_, &GraphCanvas::groupToggled, this, &GraphView::toggleGroup);
  connect(canvas_, &GraphCanvas::groupStepped, this, &GraphView::stepGroup);
  connect(canvas_, &GraphCanvas::cameraMoved, this, [this] {
    if (!isFollowing_) emit viewpointMoved(viewpoint());
  });
  connect(canvas_, &GraphCanvas::nodePicked, this, [this](NodeId node) {
    if (!isCurrent()) return;
    // A stub leads to a node that may not be here at all.
    const GraphBox* box = canvas_->diagram()->boxOf(node);
    const QScopedValueRollback picking(picking_, box != nullptr);
    selection_.select(node, box ? gatheringOf(*canvas_->diagram(), *box) : nullptr);
    // What was clicked stays under the mouse.
    if (box && !canvas_->visibleRect().intersects(box->rect)) canvas_->reveal(node);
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
  if (report_ && presentation_.grouping == Grouping::Partition) return redraw({}, true);
  updateEmphasis();
}

void GraphView::startOn(const Timeline& timeline) {
  forgetPlace();
  presentation_ = Presentation::firstFor(timeline);
  showSwitches();
}

void GraphView::imitate(const GraphView& other) {
  auto follow = [this, &other, latest = std::optional<Presentation>()]() mutable {
    Presentation theirs = other.presentation_;
    theirs.focus = NodeId::None;
    if (std::exchange(latest, theirs) == theirs) return;
    theirs.focus = presentation_.focus;
    presentation_ = std::move(theirs);
    showSwitches();
    if (!isVisible()) return;
    pendingViewpoint_ = other.viewpoint();
    redraw({}, true);
  };
  follow();
  connect(&other, &GraphView::drawn, this, follow);
}

void GraphView::forgetPlace() {
  layout_.cancel();
  preparing_.cancel();
  visits_.clear();
  aligning_.cancel();
  pendingViewpoint_.reset();
  presentation_.open.clear();
  presentation_.shownCopy.clear();
  presentation_.allOpen.reset();
  presentation_.focus = NodeId::None;
  revealPending_ = false;
  present(nullptr);
}

void GraphView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) updateEmphasis();
  QWidget::changeEvent(event);
}

Viewpoint GraphView::viewpoint() const {
  const DiagramPtr& diagram = canvas_->diagram();
  if (!diagram) return {};
  Viewpoint viewpoint{
      diagram->snapshot->place.at(diagram->scope.owner), {}, canvas_->camera().zoom};
  for (const uint32_t index : canvas_->boxesNearby()) {
    const GraphBox& box = diagram->boxes[index];
    if (!box.isGhost && box.kind != BoxKind::Stub)
      viewpoint.anchors.push_back({&box == canvas_->selectedBox() && isCurrent()
                                       ? selection_.node()
                                       : diagram->membersOf(box).front(),
                                   box.rect.center() - canvas_->camera().top});
  }
  return viewpoint;
}

void GraphView::setViewpoint(const Viewpoint& viewpoint) {
  if (!viewpoint.place.module) return;
  if (!isCurrent() || layout_.isRunning()) {
    pendingViewpoint_ = viewpoint;
    return;
  }
  aligning_.start(
      [viewpoint, diagram = canvas_->diagram()](
          const Progress& progress) -> std::pair<NodeId, std::optional<QPointF>> {
        const Place& here = diagram->snapshot->place;
        for (const auto& [node, at] : viewpoint.anchors)
          if (const GraphBox* box =
                  diagram->boxOf(follow(viewpoint.place.at(node), here, progress)))
            return {diagram->scope.owner, box->rect.center() - at};
        return {follow(viewpoint.place, here, progress), std::nullopt};
      },
      [this, viewpoint](const auto& found) {
        const auto& [owner, top] = found;
        if (top) return canvas_->setCamera({*top, viewpoint.zoom});
        // The other view has entered a function or a region.
        const Node* node = selection_.snapshot()->module().find(owner);
        if (!node || node->regions.empty() || owner == canvas_->diagram()->scope.owner) return;
        enter({owner});
        pendingViewpoint_ = viewpoint;
      });
}

Interest GraphView::interest() const {
  return {selection_.node(), trace_, report_, selection_.overlay(), search_->found()};
}

DrawingOrder GraphView::currentOrder() const {
  DrawingOrder order{.snapshot = selection_.snapshot(), .previous = canvas_->diagram()};
  if (const DiagramPtr& shown = order.previous;
      shown && shown->scope != defaultScope(shown->snapshot->module())) {
    order.owner = shown->snapshot->place.at(shown->scope.owner);
    order.block = shown->scope.block;
  }
  return order;
}

void GraphView::showStage() {
  const Snapshot& now = *selection_.snapshot();
  const Module& module = now.module();
  DrawingOrder order = currentOrder();
  // The view goes along with the rewrite, or with a selection that it was showing.
  const std::vector<NodeId> lit = litNodes(now);
  const auto present =
      std::ranges::find_if(lit, [&](NodeId node) { return module.find(node) != nullptr; });
  const bool followsSelection = revealPending_ || canvas_->selectedBox() || !canvas_->diagram();
  const NodeId leader =
      present != lit.end() ? *present : (followsSelection ? selection_.node() : NodeId::None);
  if (leader != NodeId::None && (!order.block || revealPending_)) {
    order.owner = now.place.at(scopeShowing(module, leader).owner);
    order.block.reset();
  }
  if (showsNeighbourhood_) presentation_.focus = selection_.node();
  load(std::move(order), {.revealsRewrite = true});
}

void GraphView::showSelection() {
  if (isCurrent()) canvas_->setSelected(selection_.node());
  updateEmphasis();
  const NodeId node = selection_.node();
  if (node == NodeId::None || picking_) return;
  revealPending_ = true;
  if (!isCurrent()) return showStage();

  const Diagram& diagram = *canvas_->diagram();
  const Module& module = selection_.snapshot()->module();
  const Scope scope = scopeShowing(module, node);
  const bool isHere = module.node(node).role != Role::Function && diagram.boxOf(node);
  if (showsNeighbourhood_) presentation_.focus = node;
  if (!isHere && scope != diagram.scope) return enter(scope);
  // What is being drawn may be of another scope.
  if (diagram.hides(node) || showsNeighbourhood_ || layout_.isRunning())
    return redraw({}, !showsNeighbourhood_);
  revealPending_ = false;
  canvas_->reveal(node);
}

void GraphView::open(const GraphBox& box) {
  if (!isCurrent()) return;
  const Snapshot& snapshot = *selection_.snapshot();
  if (box.kind == BoxKind::Group) return toggleGroup(box.closedGroup);
  if (box.isGhost) return selection_.goTo(snapshot.changes->base.at(box.node));
  if (!box.inside) return selection_.select(box.node);
  // Selecting a callee enters it here, and shows it in the other views too.
  if (box.kind == BoxKind::Op && box.inside->owner != box.node)
    return selection_.select(box.inside->owner);
  enter(*box.inside);
}

void GraphView::enter(const Scope& scope) {
  const Place& place = selection_.snapshot()->place;
  const Scope& shown = canvas_->diagram()->scope;
  if (visits_.empty() || !layout_.isRunning())
    visits_.push_back({place.at(shown.owner), shown.block, canvas_->camera()});
  load({.snapshot = selection_.snapshot(), .owner = place.at(scope.owner), .block = scope.block},
       {});
}

void GraphView::goBack() {
  if (!isCurrent()) return;
  const SnapshotPtr& snapshot = selection_.snapshot();
  if (!visits_.empty()) {
    const Visit visit = std::move(visits_.back());
    visits_.pop_back();
    const bool sameStage = visit.owner.module == snapshot->place.module;
    return load({.snapshot = snapshot, .owner = visit.owner, .block = visit.block},
                {.camera = sameStage ? std::optional(visit.camera) : std::nullopt});
  }
  const Scope& shown = canvas_->diagram()->scope;
  if (shown == defaultScope(snapshot->module())) return;
  const NodeId around =
      shown.block ? shown.owner : scopeShowing(snapshot->module(), shown.owner).owner;
  load({.snapshot = snapshot,
        .owner = snapshot->place.at(around == shown.owner && !shown.block ? NodeId::None : around)},
       {});
}

void GraphView::redraw(const Arrival& arrival, bool keepsPlaces) {
  if (!selection_.snapshot()) return;
  DrawingOrder order = currentOrder();
  order.keepsPlaces = keepsPlaces;
  load(std::move(order), arrival);
}

void GraphView::load(DrawingOrder order, const Arrival& arrival) {
  preparing_.cancel();
  aligning_.cancel();
  order.presentation = presentation_;
  if (arrival.revealsRewrite) order.presentation.revealed = litNodes(*order.snapshot);
  if (revealPending_) order.presentation.revealed.push_back(selection_.node());
  order.interest = interest();
  order.theme = &theme();
  // The second attempt, after plain rows, takes as long as it needs.
  if (!order.previous || !order.previous->provisional || order.previous->snapshot != order.snapshot)
    order.deadline = QDeadlineTimer(kFirstPictureDelay);
  const bool opensGroups = revealPending_;
  layout_.start(
      // The order is used up there, so that the old diagram is not freed on this thread.
      [order = std::make_shared<DrawingOrder>(std::move(order)),
       graphviz = graphviz_](const Progress& progress) {
        return draw(std::exchange(*order, {}), *graphviz, progress);
      },
      [this, arrival, opensGroups](const Drawing& drawing) {
        const Diagram& diagram = *drawing.scene->diagram;
        if (const GraphBox* box = opensGroups ? diagram.boxOf(selection_.node()) : nullptr)
          keepOpen(presentation_, diagram, *box);
        arrive(drawing, arrival);
        if (diagram.provisional) return redraw({.revealsRewrite = arrival.revealsRewrite}, false);
        prepareNeighbours();
      });
}

/// Where a pass changes too much for the boxes to stay, this gets the new layout into Graphviz's
/// cache before the user steps there.
void GraphView::prepareNeighbours() {
  const Place& place = selection_.snapshot()->place;
  if (place.rewrites || !place.timeline->can(Can::Step) ||
      place.stage > place.timeline->lastGraphStage() ||
      canvas_->diagram()->boxes.size() > kMaxPreparedBoxes)
    return;
  DrawingOrder order = currentOrder();
  order.presentation = presentation_;
  preparing_.start(
      [order, place, graphviz = graphviz_](const Progress& progress) {
        for (const size_t stage : {place.stage + 1, place.stage - 1}) {
          if (stage > place.timeline->lastGraphStage()) continue;
          if (!place.timeline->stage(std::max(stage, place.stage), progress)->changed) continue;
          DrawingOrder neighbour = order;
          neighbour.snapshot = takeSnapshot(place.timeline, stage, {}, progress);
          draw(neighbour, *graphviz, progress);
        }
        return true;
      },
      [](bool) {});
}

void GraphView::arrive(const Drawing& drawing, const Arrival& arrival) {
  const QScopedValueRollback following(isFollowing_, pendingViewpoint_.has_value());
  std::optional<QPointF> drift = driftOf(*canvas_, drawing);
  if (arrival.group && canvas_->diagram()) {
    const auto before = headOf(*canvas_->diagram(), *arrival.group);
    const auto now = headOf(*drawing.scene->diagram, *arrival.group);
    if (before && now) drift = *now - *before;
  }
  present(drawing.scene);
  if (arrival.camera) {
    canvas_->setCamera(*arrival.camera);
  } else if (drift) {
    canvas_->setCamera({canvas_->camera().top + *drift, canvas_->camera().zoom});
  } else {
    canvas_->showStart();
  }
  if (std::exchange(revealPending_, false) || (!arrival.camera && !drift))
    canvas_->reveal(selection_.node());
  if (arrival.startsOver && canvas_->isSmall()) {
    canvas_->fit();
  } else if (const GraphBox* box = canvas_->selectedBox(); box && arrival.startsOver) {
    canvas_->scrollTo(box->rect.center());
  }
  if (arrival.revealsRewrite) revealRewrite();
  if (const auto wanted = std::exchange(pendingViewpoint_, std::nullopt)) setViewpoint(*wanted);
  updateHeader();
  updateEmphasis();
  emit drawn();
}

void GraphView::present(ScenePtr scene) {
  emphasizing_.cancel();
  ScenePtr old = canvas_->scene();
  canvas_->setScene(std::move(scene));
  if (isCurrent()) canvas_->setSelected(selection_.node());
  if (old) jobs_.dispose(std::move(old));
}

void GraphView::revealRewrite() {
  if (!selection_.snapshot()->rewrite()) return;
  const Picture picture = canvas_->scene()->picture();
  const QSizeF room = canvas_->visibleRect().size() * 0.8;
  QRectF lit;
  for (const GraphBox& box : picture.diagram.boxes) {
    const QRectF both = lit | box.rect;
    if (picture.lookOf(box).isLit &&
        (lit.isNull() || (both.width() < room.width() && both.height() < room.height())))
      lit = both;
  }
  if (!lit.isNull()) canvas_->reveal(lit);
}

void GraphView::updateEmphasis() {
  emphasizing_.cancel();
  if (!isCurrent() ||
      (canvas_->emphasis().interest == interest() && &canvas_->scene()->theme == &theme()))
    return;
  emphasizing_.start(
      [diagram = canvas_->diagram(), interest = interest(),
       colours = &theme()](const Progress& progress) {
        return std::make_shared<const Scene>(diagram, interest, *colours, progress);
      },
      [this](const ScenePtr& scene) { present(scene); });
}

}  // namespace irscope
