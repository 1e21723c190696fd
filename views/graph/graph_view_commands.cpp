// The graph view's commands, and the widgets around its canvas.

#include <QAbstractItemView>
#include <QActionGroup>
#include <QComboBox>
#include <QCoreApplication>
#include <QFileDialog>
#include <QMenu>
#include <QStatusTipEvent>
#include <QToolButton>

#include <algorithm>

#include "core/compiler/ir/lookup.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "views/common/actions.h"
#include "views/common/icons.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/canvas_margins.h"
#include "views/graph/export/export.h"
#include "views/graph/graph_view.h"
#include "views/graph/search_bar.h"

namespace irscope {
namespace {

QStringList trailOf(const Diagram& diagram, bool withFunction) {
  const Module& module = diagram.snapshot->module();
  QStringList steps;
  for (const Node* node = module.find(diagram.scope.owner); node && node->role != Role::Module;
       node = module.find(module.parent(node->id))) {
    const bool isFunction = node->role == Role::Function;
    if (!isFunction || withFunction) steps.prepend(qstr(isFunction ? node->name : describe(*node)));
    if (isFunction) break;
  }
  if (diagram.scope.block) steps << qcat("block ", *diagram.scope.block);
  if (diagram.isControlFlow && diagram.boxes.size() > 1) steps << "control flow";
  return steps;
}

/// Why a grouping that the user has asked for changes nothing; else empty.
QString excuseFor(const Diagram& diagram, const Presentation& presentation) {
  const auto lacks = [&](BoxGroup::Kind kind) {
    return std::ranges::count(diagram.groups, kind, &BoxGroup::kind) == 0;
  };
  if (presentation.sparesSmallGraphs) return {};
  if (presentation.grouping == Grouping::Function && lacks(BoxGroup::Kind::Function))
    return "nothing was inlined";
  if (presentation.grouping == Grouping::Partition && lacks(BoxGroup::Kind::Partition))
    return "no partitions here";
  if (presentation.foldsRepeats && lacks(BoxGroup::Kind::Repeat)) return "no block repeats";
  return {};
}

QAction* addSwitch(QWidget& view, const QString& id, const QString& text, const QKeySequence& key,
                   bool isOn, const std::function<void(bool)>& react) {
  QAction* action = addViewAction(view, id, text, {key}, [] {});
  action->setCheckable(true);
  action->setChecked(isOn);
  QObject::connect(action, &QAction::triggered, &view, react);
  return action;
}

/// Of the view's actions, from one to another.
QToolButton* menuButton(QWidget& view, Glyph glyph, const QString& tooltip, const QString& first,
                        const QString& last) {
  const QList<QAction*> all = view.actions();
  const auto named = [&](const QString& id) { return all.indexOf(view.findChild<QAction*>(id)); };
  auto* menu = new QMenu(&view);
  menu->addActions(all.mid(named(first), named(last) - named(first) + 1));
  return toolButton(glyph, tooltip, menu);
}

}  // namespace

void GraphView::addCommands() {
  addViewAction(*this, "graph.search", "&Search the Graph",
                {Qt::Key_Slash, Qt::CTRL | Qt::SHIFT | Qt::Key_F}, [this] { search_->start(); });
  addTracingCommands();
  addViewSeparator(*this);
  addGroupingCommands();
  addViewSeparator(*this);
  addViewAction(*this, "graph.tidy", "Lay Out &Afresh", {Qt::Key_T}, [this] { redraw({}, false); });
  addViewAction(*this, "graph.actualSize", "Actual Si&ze", {Qt::Key_0},
                [this] { canvas_->zoomBy(1 / canvas_->camera().zoom); });
  addViewAction(*this, "graph.export", "E&xport the Graph…", {Qt::CTRL | Qt::SHIFT | Qt::Key_E},
                [this] { askToExport(); });
  QAction* split =
      addViewAction(*this, "graph.split", "S&plit the Model at This Tensor…", {}, [this] {
        if (const std::string tensor = tensorToSplitAt(); !tensor.empty())
          emit splitRequested(tensor);
      });
  split->setEnabled(false);
  connect(&selection_, &Selection::changed, split,
          [this, split] { split->setEnabled(!tensorToSplitAt().empty()); });
}

void GraphView::addTracingCommands() {
  addSwitch(*this, "graph.neighbourhood", "Only the &Neighbourhood", Qt::Key_N, false,
            [this](bool isOn) {
              showsNeighbourhood_ = isOn;
              presentation_.focus = isOn ? selection_.node() : NodeId::None;
              revealPending_ = selection_.node() != NodeId::None;
              redraw({.startsOver = revealPending_}, false);
            });
  auto* traces = new QActionGroup(this);
  traces->setExclusionPolicy(QActionGroup::ExclusionPolicy::ExclusiveOptional);
  const auto addTrace = [&](const QString& id, const QString& text, Qt::Key key, Trace trace) {
    traces->addAction(addSwitch(*this, id, text, key, false, [this, trace](bool isOn) {
      if (isOn || trace_ == trace) trace_ = isOn ? trace : Trace::None;
      updateEmphasis();
    }));
  };
  addTrace("graph.upstream", "Trace &Upstream", Qt::Key_U, Trace::Upstream);
  addTrace("graph.downstream", "Trace &Downstream", Qt::Key_D, Trace::Downstream);
}

void GraphView::addGroupingCommands() {
  const auto regroup = [this](std::optional<bool> allOpen) {
    presentation_.open.clear();
    presentation_.allOpen = allOpen;
    redraw({.startsOver = true}, false);
  };
  auto* groupings = new QActionGroup(this);
  const auto addGrouping = [&](const QString& id, const QString& text, Qt::Key key,
                               Grouping grouping) {
    QAction* action = addViewAction(*this, id, text, {QKeySequence(Qt::Key_G, key)}, [=, this] {
      presentation_.grouping = grouping;
      presentation_.foldsRepeats = grouping == Grouping::Outline;
      presentation_.sparesSmallGraphs = false;
      showSwitches();
      regroup(std::nullopt);
    });
    action->setCheckable(true);
    action->setData(static_cast<int>(grouping));
    groupings->addAction(action);
  };
  addGrouping("graph.groupByScope", "Outline: Modules and Blocks", Qt::Key_S, Grouping::Outline);
  addGrouping("graph.groupByFunction", "Group by Function", Qt::Key_F, Grouping::Function);
  addGrouping("graph.groupByKernel", "Group by Fused Kernel", Qt::Key_K, Grouping::Kernel);
  addGrouping("graph.groupByPartition", "Group by Partition", Qt::Key_P, Grouping::Partition);
  addGrouping("graph.groupByNothing", "Do Not Group", Qt::Key_N, Grouping::None);
  addViewSeparator(*this);
  addSwitch(*this, "graph.foldRepeats", "Fold &Repeated Blocks", Qt::Key_R,
            presentation_.foldsRepeats, [this, regroup](bool isOn) {
              presentation_.foldsRepeats = isOn;
              presentation_.sparesSmallGraphs &= !isOn;
              regroup(std::nullopt);
            });
  addSwitch(*this, "graph.foldShapes", "Fold S&hape Arithmetic", Qt::Key_S,
            presentation_.foldsShapeArithmetic, [this, regroup](bool isOn) {
              presentation_.foldsShapeArithmetic = isOn;
              regroup(std::nullopt);
            });
  addSwitch(*this, "graph.foldAllocations", "Fold A&llocations", Qt::Key_A,
            presentation_.folding.allocations, [this](bool isOn) {
              presentation_.folding.allocations = isOn;
              redraw({}, false);
            });
  addSwitch(*this, "graph.foldQuantisers", "Fold &Q and DQ", Qt::Key_Q,
            presentation_.folding.quantisers, [this](bool isOn) {
              presentation_.folding.quantisers = isOn;
              redraw({}, false);
            });
  addViewSeparator(*this);
  addViewAction(*this, "graph.previousCopy", "Previous Copy of the Block", {Qt::Key_Less},
                [this] { stepNearestRepeat(-1); });
  addViewAction(*this, "graph.nextCopy", "Next Copy of the Block", {Qt::Key_Greater},
                [this] { stepNearestRepeat(1); });
  addViewAction(*this, "graph.closeGroup", "&Close This Group", {Qt::Key_X},
                [this] { closeGroupOfSelection(); });
  addViewAction(*this, "graph.openAll", "&Open All Groups", {Qt::Key_E},
                [regroup] { regroup(true); });
  addViewAction(*this, "graph.closeAll", "Close All &Groups", {Qt::SHIFT | Qt::Key_E},
                [regroup] { regroup(false); });
  showSwitches();
}

void GraphView::layOutWidgets() {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->setSpacing(2);
  header->addWidget(back_);
  header->addWidget(functions_, 3);
  header->addWidget(trail_, 2);
  trail_->setContentsMargins(4, 0, 0, 0);
  header->addWidget(
      toolButton(Glyph::Search, "Search the graph (/)", [this] { search_->start(); }));
  header->addWidget(
      menuButton(*this, Glyph::Layers, "Group and fold", "graph.groupByScope", "graph.closeAll"));
  header->addWidget(menuButton(*this, Glyph::Focus, "Neighbourhood and tracing",
                               "graph.neighbourhood", "graph.downstream"));
  header->addWidget(toolButton(Glyph::Minus, "Zoom out (−)", [this] { canvas_->zoomBy(0.8); }));
  header->addWidget(toolButton(Glyph::Plus, "Zoom in (+)", [this] { canvas_->zoomBy(1.25); }));
  header->addWidget(toolButton(Glyph::Fit, "Fit (F)", [this] { canvas_->fit(); }));
  column->addWidget(search_);

  auto* minimap = new Minimap(*canvas_);
  auto* legend = new LegendBar(*canvas_);
  auto* row = new QHBoxLayout;
  row->addWidget(canvas_, 1);
  row->addWidget(minimap);
  column->addLayout(row, 1);
  column->addWidget(legend);
  addSwitch(*this, "graph.minimap", "&Minimap", Qt::Key_M, true, [this, minimap](bool isOn) {
    minimap->setVisible(isOn);
    canvas_->setVerticalScrollBarPolicy(isOn ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAlwaysOn);
  });
  addSwitch(*this, "graph.legend", "&Legend", Qt::Key_L, true,
            [legend](bool isOn) { legend->setVisible(isOn); });

  back_->hide();
  functions_->hide();
  functions_->setMaximumWidth(340);
  functions_->view()->setMinimumWidth(380);
  setFocusProxy(canvas_);
  for (const char* id : {"graph.neighbourhood", "graph.upstream", "graph.downstream",
                         "graph.closeGroup", "graph.tidy", "graph.split", "graph.export"})
    canvas_->addAction(findChild<QAction*>(id));
  canvas_->setContextMenuPolicy(Qt::ActionsContextMenu);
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
  back_->setVisible(!visits_.empty() || diagram.scope != defaultScope(snapshot.module()));

  QString remark = excuseFor(diagram, presentation_);
  if (showsNeighbourhood_) {
    const Node* focus =
        diagram.boxOf(presentation_.focus) ? snapshot.module().find(presentation_.focus) : nullptr;
    remark = focus ? qcat("near ", focus->name, " (N shows all)")
                   : "select a node to see its neighbourhood";
  }
  const QString trail = trailOf(diagram, names.size() <= 1 && remark.isEmpty()).join("  ›  ");
  trail_->setText(trail.isEmpty() || remark.isEmpty() ? trail + remark : trail + "  ·  " + remark);
  setTone(*trail_, remark.isEmpty() ? Tone::Muted : Tone::Accent);
}

void GraphView::toggleGroup(int index) {
  if (!isCurrent()) return;
  const BoxGroup& group = canvas_->diagram()->groups[index];
  if (group.kind == BoxGroup::Kind::Copies) {
    presentation_.shownCopy[*group.stepsThrough] = *group.copy;
    return redraw({.group = group.stepsThrough}, false);
  }
  presentation_.open[group.key] = !group.isOpen;
  // Only a few ops fit in among the others, and closing would leave a hole as large as the group.
  redraw({.group = group.key}, !group.isOpen && group.kind == BoxGroup::Kind::Kernel);
}

void GraphView::stepGroup(int index, int step) {
  if (!isCurrent()) return;
  const BoxGroup& group = canvas_->diagram()->groups[index];
  size_t& shown = presentation_.shownCopy[group.key];
  const size_t from =
      layout_.isRunning() ? shown : group.copy.value_or(step > 0 ? group.copies - 1 : 0);
  shown = (from + group.copies + step) % group.copies;
  presentation_.open[group.key] = true;
  redraw({.group = group.key}, false);
}

void GraphView::stepNearestRepeat(int step) {
  if (!isCurrent()) return;
  const Diagram& diagram = *canvas_->diagram();
  for (const uint32_t index : canvas_->boxesNearby()) {
    const GraphBox& box = diagram.boxes[index];
    if (box.hasStepper) return stepGroup(box.closedGroup, step);
    for (int group = box.group; group >= 0; group = diagram.groups[group].parent)
      if (diagram.groups[group].stepsThrough) return stepGroup(group, step);
  }
}

void GraphView::showSwitches() {
  for (QAction* action : actions())
    if (action->data() == static_cast<int>(presentation_.grouping)) action->setChecked(true);
  for (const auto& [id, isOn] : {std::pair("graph.foldRepeats", presentation_.foldsRepeats),
                                 {"graph.foldShapes", presentation_.foldsShapeArithmetic},
                                 {"graph.foldAllocations", presentation_.folding.allocations},
                                 {"graph.foldQuantisers", presentation_.folding.quantisers}})
    findChild<QAction*>(id)->setChecked(isOn);
}

void GraphView::closeGroupOfSelection() {
  if (const GraphBox* box = canvas_->selectedBox(); box && box->group >= 0) toggleGroup(box->group);
}

std::string GraphView::tensorToSplitAt() const {
  const SnapshotPtr& snapshot = selection_.snapshot();
  const Node* node = snapshot && snapshot->header().can.has(Can::Export)
                         ? snapshot->module().find(selection_.node())
                         : nullptr;
  if (!node || !node->isOp() || node->results.empty() ||
      ownerOf(snapshot->module(), node->id).id != snapshot->module().info().entry)
    return {};
  return node->results[0].name;
}

void GraphView::askToExport() {
  if (!isCurrent()) return;
  const Snapshot& snapshot = *selection_.snapshot();
  const auto& paths = snapshot.timeline().paths();
  const QFileInfo source(paths.empty() ? "graph" : qstr(paths.front()));
  auto* dialog = new QFileDialog(this, "Export the graph", source.absolutePath());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setNameFilters({"SVG picture (*.svg)", "PNG picture (*.png)", "Graphviz source (*.dot)",
                          "Page with graph, text and findings (*.html)"});
  dialog->setDefaultSuffix("svg");
  dialog->selectFile(source.baseName() + "-graph");
  connect(dialog, &QFileDialog::filterSelected, dialog, [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", 1).chopped(1));
  });
  connect(dialog, &QFileDialog::fileSelected, this, &GraphView::exportTo);
  dialog->open();
}

void GraphView::exportTo(const QString& path) {
  if (!isCurrent()) return;
  DrawingOrder order = currentOrder();
  order.presentation = presentation_;
  order.interest = interest();
  order.theme = &theme();
  exporting_.start(
      [order, graphviz = graphviz_, file = path.toStdString()](const Progress& progress) {
        checkIsNotOpen(file, order.snapshot->timeline().paths());
        writeFileAtomically(file, exportGraph(order, *graphviz, file, progress));
        return qcat("Exported the graph to ", file);
      },
      [this](const QString& message) {
        QStatusTipEvent tip(message);
        QCoreApplication::sendEvent(this, &tip);
      });
}

}  // namespace irscope
