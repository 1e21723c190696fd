#include "app/workbench/workbench.h"

#include <QCheckBox>
#include <QDir>
#include <QFileInfo>
#include <QTabBar>
#include <QToolBar>

#include <algorithm>

#include "app/document/workspace.h"
#include "app/workbench/dock.h"
#include "app/workbench/pin_dialog.h"
#include "app/workbench/stage_area.h"
#include "core/compiler/ops/standard/export_opset.h"
#include "core/compiler/passes/opset/in_opset.h"
#include "core/session/sizes.h"
#include "views/common/file_dialogs.h"
#include "views/common/panels.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/graph_view.h"
#include "views/inspector/inspector.h"
#include "views/partitions/partitions_view.h"
#include "views/pipeline/pipeline_editor.h"
#include "views/profile/profile_view.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"
#include "views/timeline/rewrite_bar.h"
#include "views/timeline/statistics_view.h"
#include "views/toolchain/toolchains_page.h"

namespace irscope {
namespace {

/// Raise it when a dock is added or renamed: older arrangements then give way to the default.
constexpr int kArrangementVersion = 1;

}  // namespace

Workbench::Workbench(Jobs& jobs, QWidget* parent)
    : QMainWindow(parent),
      document(selection, jobs),
      summaries(jobs),
      stageArea(new StageArea(selection, jobs)),
      graph(stageArea->graph),
      text(stageArea->text),
      passes(new PassList(summaries)),
      inspector(new Inspector(selection, jobs)),
      pipeline(new PipelineEditor(selection)),
      findings(new FindingsView(selection)),
      fixes(new FixesView),
      partitions(new PartitionsView(selection, jobs)),
      tensors(new TensorsView(selection, jobs)),
      profile(new ProfileView(selection, jobs)),
      statistics(new StatisticsView(summaries)),
      jobs_(jobs),
      constraining_(jobs, "Working out which sizes the model takes") {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks | AllowTabbedDocks | GroupedDragging);
  setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  setDocumentMode(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  setCentralWidget(stageArea);

  addPanel("Findings", findings, Qt::BottomDockWidgetArea);
  addPanel("Fixes", fixes, Qt::BottomDockWidgetArea);
  addPanel("Partitions", partitions, Qt::BottomDockWidgetArea);
  addPanel("Tensors", tensors, Qt::BottomDockWidgetArea);
  addPanel("Profile", profile, Qt::BottomDockWidgetArea);
  addPanel("Statistics", statistics, Qt::BottomDockWidgetArea);
  addPanel("Inspector", inspector, Qt::RightDockWidgetArea);
  addPanel("Pipeline", pipeline, Qt::RightDockWidgetArea);
  addPanel("Passes", passes, Qt::LeftDockWidgetArea, passes->filter());
  connect(this, &QMainWindow::tabifiedDockWidgetActivated, this,
          [this](QDockWidget* dock) { makeRoomFor(static_cast<Dock&>(*dock)); });

  followDocument();
  obeyViews();
}

Workbench::~Workbench() {
  // The views refer to members, so they have to go first.

  qDeleteAll(findChildren<QToolBar*>(Qt::FindDirectChildrenOnly));
  qDeleteAll(std::exchange(docks_, {}));
  delete stageArea;
}

void Workbench::addPanel(const QString& name, QWidget* view, Qt::DockWidgetArea area,
                         QWidget* accessory) {
  auto* dock = new Dock(name, this, view, accessory);
  addDockWidget(area, dock);
  // In a row, they would widen the window even before they are shown.
  if (!homes_.empty() && homes_.back() == area) tabifyDockWidget(docks_.back(), dock);
  docks_.push_back(dock);
  homes_.push_back(area);
  // Queued, because Qt is still moving the others.
  connect(dock, &Dock::visibilityChanged, this, &Workbench::updateTitleBars, Qt::QueuedConnection);
  connect(dock, &Dock::dockLocationChanged, this, &Workbench::updateTitleBars,
          Qt::QueuedConnection);
  connect(dock, &Dock::topLevelChanged, this, &Workbench::updateTitleBars, Qt::QueuedConnection);

  for (const PanelKind& kind : panelKinds())
    if (name == kind.after)
      addPanel(kind.name, kind.make({selection, jobs_, [this] { askToPin(); }}), area);
}

QWidget* Workbench::panel(const QString& name) const {
  return (*std::ranges::find(docks_, name, &Dock::objectName))->view();
}

Dock& Workbench::dockOf(const QWidget* view) const {
  return **std::ranges::find(docks_, view, &Dock::view);
}

void Workbench::updateTitleBars() {
  for (Dock* dock : docks_)
    dock->setTabbed(!dock->isFloating() &&
                    !std::ranges::all_of(tabifiedDockWidgets(dock), &QWidget::isHidden));
  for (QTabBar* tabs : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly)) {
    tabs->setDrawBase(false);
    tabs->setExpanding(false);
    tabs->setFocusPolicy(Qt::TabFocus);
  }
}

void Workbench::togglePanels() {
  if (!beforeHiding_.isEmpty()) return setArrangement(QByteArray(beforeHiding_));
  beforeHiding_ = leave();
  for (Dock* dock : docks_) dock->hide();
}

/// A list of one stage only takes room. That is no choice of the user's, so it is not remembered.
void Workbench::putAwayPasses(bool isNeedless) {
  Dock& dock = dockOf(passes);
  if (isNeedless == arePassesPutAway_ || (isNeedless && dock.isHidden())) return;
  arePassesPutAway_ = isNeedless;
  dock.setHidden(isNeedless);
}

QByteArray Workbench::leave() {
  putAwayPasses(false);
  const QByteArray arrangement =
      beforeHiding_.isEmpty() ? saveState(kArrangementVersion) : beforeHiding_;
  for (Dock* dock : docks_)
    if (dock->window() != window()) dock->window()->hide();
  return arrangement;
}

void Workbench::setArrangement(const QByteArray& arrangement) {
  beforeHiding_.clear();
  if (!restoreState(arrangement, kArrangementVersion)) arrangeByDefault();
  arePassesPutAway_ = false;
  putAwayPasses(document.timeline()->size() == 1);
  updateTitleBars();
}

void Workbench::arrangeByDefault() {
  for (Dock* dock : docks_) {
    dock->setFloating(false);
    removeDockWidget(dock);
  }
  for (size_t index = 0; index < docks_.size(); ++index) {
    if (index > 0 && homes_[index - 1] == homes_[index])
      tabifyDockWidget(docks_[index - 1], docks_[index]);
    else
      addDockWidget(homes_[index], docks_[index]);
    docks_[index]->show();
  }
  dockOf(findings).raise();
  dockOf(inspector).raise();
  const QSize room = window()->size();
  resizeDocks({&dockOf(passes), &dockOf(inspector)},
              {std::clamp(room.width() * 17 / 100, 272, 380),
               std::clamp(room.width() * 19 / 100, 260, 440)},
              Qt::Horizontal);
  resizeDocks({&dockOf(findings)}, {room.height() * 26 / 100}, Qt::Vertical);
  hasMadeRoom_ = false;
}

void Workbench::showPanel(const QWidget* view) {
  dockOf(view).bringForward();
  makeRoomFor(dockOf(view));
}

/// Tables and pictures need more height than sentences. Only once: then the user decides.
void Workbench::makeRoomFor(Dock& dock) {
  const int wanted = height() * 40 / 100;
  if (dock.view() == findings || dock.isFloating() ||
      dockWidgetArea(&dock) != Qt::BottomDockWidgetArea || std::exchange(hasMadeRoom_, true))
    return;
  if (dock.height() < wanted) resizeDocks({&dock}, {wanted}, Qt::Vertical);
}

void Workbench::followDocument() {
  connect(&document, &Document::opened, this, [this] {
    graph->forgetPlace();
    text->area().forgetPlace();
  });
  connect(&document, &Document::timelineChanged, this, [this] {
    const TimelinePtr& timeline = document.timeline();
    putAwayPasses(timeline->size() == 1);
    summaries.setTimeline(timeline);
    tensors->setTimeline(timeline);
    profile->setTimeline(timeline);
    pipeline->setTimeline(timeline);
    fixes->setOptions(timeline->options());
  });
  connect(tensors, &TensorsView::optionsChosen, &document, &Document::changeOptions);
  connect(tensors, &TensorsView::succeeded, &document, &Document::succeeded);
  connect(tensors, &TensorsView::settingsChanged, profile, &ProfileView::setSettings);
  connect(profile, &ProfileView::started, this, [this] { showPanel(profile); });
  connect(&document, &Document::stageRequested, this, [this](size_t stage) {
    passes->setCurrentStage(stage);
    statistics->setChosenRow(stage <= document.timeline()->lastGraphStage() ? std::optional(stage)
                                                                            : std::nullopt);
    summaries.reach(stage);
    stageArea->setSideBySide(document.diffBase().sideBySide);
  });
  connect(&document.advisor(), &Advisor::reportChanged, this, [this](const ReportPtr& report) {
    graph->setReport(report);
    inspector->setReport(report);
    findings->setReport(report);
    partitions->setReport(report);
    dockOf(findings).setCount(report ? report->findings.size() : 0);
  });
  connect(&document.advisor(), &Advisor::offersChanged, this, [this](const Offers& offers) {
    findings->setOffers(offers);
    fixes->setOffers(offers);
    dockOf(fixes).setCount(offers.fixes.size());
  });
  connect(&document.history(), &QUndoStack::undoTextChanged, fixes, &FixesView::setLastChange);
}

void Workbench::obeyViews() {
  connect(passes, &PassList::stageChosen, &document, &Document::showStage);
  connect(passes, &PassList::passToggled, &document, &Document::togglePass);
  connect(passes, &PassList::passOpened, this, [this] { document.showRewrites(1); });
  connect(statistics, &Table::rowChosen, &document, &Document::showStage);
  connect(stageArea->rewriteBar, &RewriteBar::rewritesChosen, &document, &Document::showRewrites);
  connect(stageArea, &StageArea::pinsRequested, this, &Workbench::askToPin);
  connect(findings, &FindingsView::pinsRequested, this, &Workbench::askToPin);
  connect(inspector, &Inspector::stageChosen, &document, &Document::revealInStage);
  connect(findings, &FindingsView::optionsChosen, &document, &Document::changeOptions);
  connect(pipeline, &PipelineEditor::optionsChosen, &document, &Document::changeOptions);
  connect(findings, &FindingsView::outsideDataAllowed, &document, &Document::allowOutsideData);
  connect(pipeline, &PipelineEditor::failed, &document, &Document::failed);
  connect(pipeline, &PipelineEditor::succeeded, &document, &Document::succeeded);
  connect(partitions, &PartitionsView::targetChosen, &document, &Document::setTarget);
  connect(fixes, &FixesView::optionsChosen, &document, &Document::changeOptions);
  connect(fixes, &FixesView::exactFixesRequested, &document, &Document::applyExactFixes);
  connect(fixes, &FixesView::checkRequested, &document.advisor(), &Advisor::check);
  connect(fixes, &FixesView::undoRequested, &document.history(), &QUndoStack::undo);
  const auto splitBy = [this](const Fix& fix) { askToSplit(fix.options, {}, *fix.split); };
  connect(fixes, &FixesView::splitRequested, this, splitBy);
  connect(findings, &FindingsView::splitRequested, this, splitBy);
  connect(graph, &GraphView::splitRequested, this, [this](const std::string& tensor) {
    const Timeline& timeline = *document.timeline();
    askToSplit(timeline.options(), std::min(document.stage(), timeline.defaultStage()),
               {.tensors = {tensor}});
  });
  connect(fixes, &FixesView::exportRequested, this,
          [this] { askToExport(document.timeline()->defaultStage()); });
}

Workspace Workbench::workspace() const {
  return {document.requestToReopen(), tensors->inputFiles(), tensors->seed()};
}

void Workbench::setRunInputs(const QStringList& files, uint64_t seed) {
  tensors->setInputFiles(files);
  tensors->setSeed(seed);
}

void Workbench::askToPin() {
  const auto pin = [this](const Pins& pins) {
    PipelineOptions options = document.timeline()->options();
    options.pins = pins;
    document.changeOptions(options, "Pin sizes");
  };
  constraining_.start(
      [timeline = document.timeline()](const Progress& progress) {
        return reportUnpinnedSizes(*timeline, progress);
      },
      [this, pin](const SizeReport& unpinned) {
        askForPins(this, *document.timeline(), unpinned, pin);
      });
}

void Workbench::askForReports() {
  askForFiles(this,
              {.title = "Add a toolchain's report on this model",
               .start = QFileInfo(document.pathBeside("")).path()},
              [this](const QStringList& chosen) {
                std::vector<std::string> paths;
                for (const QString& path : chosen) paths.push_back(path.toStdString());
                addReports(paths);
              });
}

void Workbench::addReports(const std::vector<std::string>& paths) {
  std::vector<std::string> all = document.timeline()->options().reports;
  for (const std::string& path : paths)
    if (std::ranges::count(all, path) == 0) all.push_back(path);
  document.setReports(std::move(all));
}

void Workbench::showToolchains() {
  if (toolchains_ == nullptr) {
    toolchains_ = new ToolchainsPage(jobs_, this);
    connect(toolchains_, &ToolchainsPage::toolchainChosen, this, [this](const std::string& name) {
      if (const TimelinePtr& timeline = document.timeline())
        document.changeOptions(withToolchain(timeline->options(), {name}),
                               qcat("Use ", toolchainNamed(name).title));
    });
  }
  toolchains_->show();
  toolchains_->raise();
}

void Workbench::askToExport(size_t stage) {
  const TimelinePtr timeline = document.timeline();
  const StageHeader& header = timeline->headers()[stage];
  const bool isOnnx = timeline->can(Can::Export, stage);
  QStringList filters;
  std::map<QString, int64_t> opsets;
  if (isOnnx) {
    filters << qcat("ONNX in the model's own opset, ",
                    ownOpsetOf(*timeline->stage(0, Progress::none())->module), " (*.onnx)");
    for (int opset = kOldestChosenOpset; opset <= kExportOpset; ++opset) {
      filters << qcat("ONNX in opset ", opset, " (*.onnx)");
      opsets[filters.back()] = opset;
    }
  }
  filters << "Text (*.txt)";
  askWhereAndHowToSave(this,
                       {.title = "Export the stage " + shortStageName(header.name),
                        .filters = filters.join(";;"),
                        .start = document.pathBeside(isOnnx ? "-exported.onnx" : "-exported.txt")},
                       [this, timeline, stage, opsets](const QString& path, const QString& filter) {
                         document.exportStage({timeline, stage}, path.toStdString(),
                                              opsets.contains(filter)
                                                  ? std::optional(opsets.at(filter))
                                                  : std::nullopt);
                       });
}

void Workbench::askToSplit(const PipelineOptions& options, std::optional<size_t> stage,
                           const SplitPlan& plan) {
  askForFolder(this,
               {.title = "Choose a folder for the parts",
                .start = QFileInfo(document.pathBeside("")).path()},
               [=, this](const QString& folder) {
                 document.split(options,
                                {.stage = stage, .plan = plan, .folder = folder.toStdString()});
               });
}

}  // namespace irscope
