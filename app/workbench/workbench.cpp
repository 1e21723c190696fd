#include "app/workbench/workbench.h"

#include <QCheckBox>
#include <QDir>
#include <QToolBar>

#include <algorithm>

#include "app/workbench/dock.h"
#include "app/workbench/pin_dialog.h"
#include "app/workbench/stage_area.h"
#include "core/compiler/ops/standard/export_opset.h"
#include "core/compiler/passes/opset/in_opset.h"
#include "core/session/open.h"
#include "core/session/sizes.h"
#include "core/session/workspace.h"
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
#include "views/timeline/compilations_view.h"
#include "views/timeline/pass_list.h"
#include "views/timeline/rewrite_bar.h"
#include "views/timeline/statistics_view.h"
#include "views/toolchain/toolchains_page.h"

namespace irscope {

Workbench::Workbench(Jobs& jobs, QWidget* parent)
    : QMainWindow(parent),
      document(selection, jobs),
      summaries(jobs),
      docks(*this),
      stageArea(new StageArea(selection, jobs)),
      graph(stageArea->graph),
      text(stageArea->text),
      passes(new PassList(summaries, jobs)),
      inspector(new Inspector(selection, jobs)),
      pipeline(new PipelineEditor(selection)),
      findings(new FindingsView(selection)),
      fixes(new FixesView),
      partitions(new PartitionsView(selection, jobs)),
      tensors(new TensorsView(selection, jobs)),
      profile(new ProfileView(selection, jobs)),
      statistics(new StatisticsView(summaries)),
      jobs_(jobs),
      constraining_(jobs, "Working out which sizes the model takes"),
      aligning_(jobs, "Aligning the two compilations") {
  setWindowFlags(Qt::Widget);
  setDockOptions(AllowNestedDocks | AllowTabbedDocks | GroupedDragging);
  setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
  setDocumentMode(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  setCentralWidget(stageArea);

  addPanel("Findings", findings);
  addPanel("Fixes", fixes);
  addPanel("Partitions", partitions);
  addPanel("Tensors", tensors);
  addPanel("Profile", profile);
  addPanel("Statistics", statistics);
  addPanel("Inspector", inspector);
  addPanel("Pipeline", pipeline);
  addPanel("Passes", passes, passes->filter());

  followDocument();
  obeyViews();
  connect(&selection, &Selection::changed, this, &Workbench::followSelection);
  connect(&docks, &Docks::modeChanged, this, &Workbench::followSelection);
  // Queued, because the graph is yet to get its new size.
  connect(&docks, &Docks::modeChanged, &graph->canvas(), &GraphCanvas::refitIfUnmoved,
          Qt::QueuedConnection);
  connect(findings, &FindingsView::showing, this, [this](NodeId node) { shownByFinding_ = node; });
  connect(tensors, &TensorsView::graphRequested, this, [this] { docks.setMode(Mode::Browse); });
}

Workbench::~Workbench() {
  // The views refer to members, so they have to go first.
  qDeleteAll(findChildren<QToolBar*>(Qt::FindDirectChildrenOnly));
  qDeleteAll(findChildren<QWidget*>("compilations", Qt::FindDirectChildrenOnly));
  docks.destroy();
  delete stageArea;
}

void Workbench::addPanel(const QString& name, QWidget* view, QWidget* accessory) {
  docks.add(name, view, accessory);
  for (const PanelKind& kind : panelKinds())
    if (name == kind.after)
      addPanel(kind.name, kind.make({selection, jobs_, [this] { askToPin(); }}));
}

void Workbench::followSelection() {
  const bool hasNode = selection.node() != NodeId::None;
  docks.setQuiet(inspector, !hasNode && docks.mode() == Mode::Partition);
  if (!tabifiedDockWidgets(&docks.of(findings)).contains(&docks.of(inspector))) return;
  if (hasNode && findings->isVisible() && selection.node() != shownByFinding_) {
    coversFindings_ = true;
    docks.of(inspector).raise();
  } else if (!hasNode && std::exchange(coversFindings_, false) && inspector->isVisible()) {
    docks.of(findings).raise();
  }
}

void Workbench::followDocument() {
  connect(&document, &Document::opened, this, [this] {
    graph->startOn(*document.timeline());
    text->area().forgetPlace();
  });
  connect(&document, &Document::timelineChanged, this, [this] {
    const TimelinePtr& timeline = document.timeline();
    docks.setQuiet(passes, timeline->size() == 1);
    docks.setQuiet(pipeline, !timeline->can(Can::Run));
    summaries.setTimeline(timeline);
    tensors->setTimeline(timeline);
    profile->setTimeline(timeline);
    pipeline->setTimeline(timeline);
    fixes->setOptions(timeline->options());
  });
  connect(tensors, &TensorsView::optionsChosen, &document, &Document::changeOptions);
  connect(tensors, &TensorsView::succeeded, &document, &Document::succeeded);
  connect(tensors, &TensorsView::settingsChanged, profile, &ProfileView::setSettings);
  connect(profile, &ProfileView::started, this, [this] { docks.show(profile); });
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
    docks.of(findings).setCount(report ? report->findings.size() : 0);
  });
  connect(&document.advisor(), &Advisor::offersChanged, this, [this](const Offers& offers) {
    findings->setOffers(offers);
    fixes->setOffers(offers);
    docks.of(fixes).setCount(offers.fixes.size());
    // Not while they are being tried.
    if (offers.before || !document.timeline()->can(Can::Fix))
      docks.setQuiet(fixes, offers.fixes.empty() && !mayHelpTogether(offers) &&
                                document.timeline()->options().fixes.empty());
  });
  connect(&document.history(), &QUndoStack::undoTextChanged, fixes, &FixesView::setLastChange);
}

void Workbench::obeyViews() {
  connect(passes, &PassList::stageChosen, &document, &Document::showStage);
  connect(passes, &PassList::hitChosen, &document, &Document::showHit);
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
  return {document.requestToReopen(), tensors->settings().files, tensors->settings().seed};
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
  askForFiles(this, {.title = "Add a toolchain's report on this model", .start = document.folder()},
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

void Workbench::askForOtherLog() {
  askForFile(this, {.title = "Choose the log to compare with", .start = document.folder()},
             [this](const QString& path) { compareWith(path.toStdString()); });
}

void Workbench::compareWith(const std::string& path) {
  aligning_.start(
      [own = document.timeline(), path](const Progress& progress) {
        const TimelinePtr other = openTimeline({path}, {}, progress);
        return std::tuple(own, other, alignStages(*own, *other, false, progress));
      },
      [this](const auto& aligned) {
        const auto& [own, other, alignment] = aligned;
        (new CompilationsView(own, other, alignment, jobs_, this))->setObjectName("compilations");
      });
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
    filters << qcat(
        "ONNX in the model's own opset, ",
        ownOpsetOf(*timeline->stage(timeline->convertedStage(), Progress::none())->module),
        " (*.onnx)");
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
  askForFolder(this, {.title = "Choose a folder for the parts", .start = document.folder()},
               [=, this](const QString& folder) {
                 document.split(options,
                                {.stage = stage, .plan = plan, .folder = folder.toStdString()});
               });
}

}  // namespace irscope
