#include "views/tensors/tensors_view.h"

#include <QMenu>
#include <QPushButton>
#include <QSplitter>
#include <QToolButton>

#include <algorithm>

#include "core/platform/files.h"
#include "core/runtime/diagnosis/report.h"
#include "views/common/actions.h"
#include "views/common/file_dialogs.h"
#include "views/common/icons.h"
#include "views/common/overlay_switch.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/tensors/error_chart.h"
#include "views/tensors/layer_table.h"
#include "views/tensors/run_chooser.h"
#include "views/tensors/settings_dialog.h"
#include "views/tensors/verdict_card.h"
#include "views/tensors/viewables.h"

namespace irscope {
namespace {

OverlayPtr overlayOf(const Diagnosis& diagnosis) {
  // Errors that are within tolerance stay well below the top of the scale: red means wrong.
  constexpr double kHeadroom = 1000;
  constexpr double kCoarse = 1e-3;
  const RunSpec& run = diagnosis.request.a;
  auto overlay = std::make_shared<Overlay>(
      Overlay{.title = "Relative error",
              .place = {run.timeline, run.stage},
              .logarithmic = true,
              .format = [](double error) { return qstr(errorText(error)); }});
  for (const TensorComparison& tensor : diagnosis.comparison.tensors) {
    double& value = overlay->values[tensor.node];
    value = std::max(value, tensor.severity());
    if (tensor.ok)
      overlay->leastTop =
          std::max(overlay->leastTop, kHeadroom * std::min(tensor.severity(), kCoarse));
  }
  return overlay;
}

/// The moment after the bad rewrite, with what it made; else the bad stage.
Place placeOf(const Bisection& bisection, const Progress& progress) {
  Place place{
      .timeline = bisection.timeline, .stage = bisection.stage, .node = bisection.tensor.node};
  if (!bisection.rewrite || !place.timeline->can(Can::Step, place.stage)) return place;
  const StagePtr stage = place.timeline->stage(place.stage, progress);
  const Rewrite& rewrite = stage->history.rewrites[*bisection.rewrite];
  place.rewrites = *bisection.rewrite + 1;
  place.module = place.timeline->afterRewrites(place.stage, *place.rewrites, progress);
  if (!place.module->find(place.node)) {
    place.node = rewrite.replaced.empty() ? NodeId::None : rewrite.replaced.front().second.node;
  }
  return place;
}

}  // namespace

TensorsView::TensorsView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      chooser_(new RunChooser),
      colouring_(new OverlaySwitch(selection)),
      figures_(new ElidedLabel(Tone::Normal)),
      verdict_(new VerdictCard),
      chart_(new ErrorChart),
      layers_(new LayerTable),
      viewer_(new TensorViewer(jobs)),
      comparing_(jobs, "Running", [this](const QString& message) { reset(message); }),
      fixing_(jobs, "Looking for nodes to keep in fp32"),
      bisecting_(jobs, "Bisecting"),
      listing_(jobs, "Listing tensors",
               [this](const QString& message) {
                 viewer_->offer({});
                 viewer_->setMessage(message);
               }),
      reporting_(jobs, "Writing the report"),
      reproducing_(jobs, "Making a reproducer") {
  addCommands();
  QVBoxLayout* column = stackIn(this);
  fillHeader(*addHeader(column));
  column->addWidget(makeBody(), 1);
  reset({});

  connect(&selection_, &Selection::changed, this, &TensorsView::followSelection);
  connect(layers_, &Table::rowChosen, this, &TensorsView::chooseRow);
  connect(layers_, &Table::rowOpened, this, &TensorsView::graphRequested);
  connect(chart_, &ErrorChart::layerChosen, this, &TensorsView::chooseRow);
  connect(verdict_, &VerdictCard::bisectionAsked, this, &TensorsView::findPass);
  connect(verdict_, &VerdictCard::avoidanceChosen, this, &TensorsView::avoidPass);
  connect(verdict_, &VerdictCard::fixChosen, this, &TensorsView::applyFix);
}

void TensorsView::addCommands() {
  addViewAction(*this, "tensors.inputs", "Choose Inputs…", {}, [this] { editSettings(); });
  bisect_ = addViewAction(*this, "tensors.bisect", "Find the Bad Pass", {Qt::CTRL | Qt::Key_F5},
                          [this] { findPass(); });
  report_ = addViewAction(*this, "tensors.report", "Save the Comparison as HTML…", {},
                          [this] { saveReport(); });
  reproducer_ = addViewAction(*this, "tensors.reproducer", "Export a Reproducer…", {},
                              [this] { saveReproducer(); });
}

void TensorsView::fillHeader(QHBoxLayout& header) {
  auto* menu = new QMenu(this);
  menu->addActions({report_, reproducer_});

  header.addWidget(chooser_);
  header.addSpacing(4);
  header.addWidget(pushButton("Inputs…", false, [this] { editSettings(); }));
  header.addWidget(pushButton("Run", true, [this] { run(); }));
  header.addSpacing(8);
  header.addWidget(figures_, 1);
  figures_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  header.addWidget(colouring_);
  header.addWidget(toolButton(Glyph::Export, "Save the comparison", menu));
}

QWidget* TensorsView::makeBody() {
  auto* list = new QSplitter(Qt::Vertical);
  list->setHandleWidth(1);
  list->addWidget(chart_);
  list->addWidget(layers_);
  list->setSizes({2000, 8000});
  auto* results = new QWidget;
  results->setMinimumWidth(200);
  QVBoxLayout* column = stackIn(results);
  column->addWidget(verdict_);
  column->addWidget(list, 1);
  auto* halves = new QSplitter;
  halves->setHandleWidth(1);
  halves->addWidget(results);
  halves->addWidget(viewer_);
  halves->setSizes({2070, 7930});
  return halves;
}

void TensorsView::setTimeline(TimelinePtr timeline) {
  const bool isSameModel = timeline_ && timeline_->paths() == timeline->paths();
  timeline_ = std::move(timeline);
  chooser_->setTimeline(timeline_, isSameModel);

  setEnabled(timeline_->can(Can::Run));
  reset(timeline_->can(Can::Run)
            ? "Run (F5) computes A and B on the same inputs, and compares every layer."
            : "A log holds no weights, so it cannot run. Open the model to compare its layers.");
  if (!std::exchange(runsNext_, false)) return;
  // The stage on show is still one of the timeline before.
  timeline_->outsideCompiler() != nullptr ? runAt(timeline_->defaultStage()) : run();
}

void TensorsView::setInputs(std::vector<InputFile> files, uint64_t seed) {
  settings_.files = std::move(files);
  settings_.seed = seed;
  emit settingsChanged(settings_);
}

void TensorsView::editSettings() {
  if (!timeline_ || !timeline_->can(Can::Run)) return;
  auto* dialog =
      new SettingsDialog(this, *timeline_->stage(0, Progress::none())->module, settings_);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QDialog::accepted, this, [this, dialog] {
    settings_ = dialog->settings();
    emit settingsChanged(settings_);
    if (diagnosis_) run();
  });
  dialog->open();
}

void TensorsView::reset(const QString& message) {
  for (Job* job : {&comparing_, &fixing_, &bisecting_, &listing_}) job->cancel();
  for (QAction* action : {bisect_, report_, reproducer_}) action->setEnabled(false);
  diagnosis_.reset();
  shownRow_.reset();
  shownWeights_ = {};
  figures_->clear();
  layers_->clearRows();
  layers_->setPlaceholder(message);
  layers_->setAccessibleDescription(message);
  colouring_->setOverlay(nullptr);
  verdict_->hide();
  chart_->hide();
  viewer_->offer({});
}

void TensorsView::run() {
  if (timeline_ && timeline_->can(Can::Run) && selection_.snapshot())
    runAt(selection_.snapshot()->place.stage);
}

void TensorsView::runAt(size_t stageOnShow) {
  reset("Running…");
  CompareRequest request = chooser_->choice(stageOnShow);
  request.settings = settings_;
  comparing_.start([request](const Progress& progress) { return compare(request, progress); },
                   [this](const Diagnosis& diagnosis) { showComparison(diagnosis); });
}

void TensorsView::showComparison(const Diagnosis& diagnosis) {
  diagnosis_ = std::make_shared<const Diagnosis>(diagnosis);
  const Comparison& comparison = diagnosis_->comparison;
  const std::optional<size_t> first = comparison.firstDivergence;
  verdict_->setDiagnosis(diagnosis);
  verdict_->show();
  chart_->setLayers(comparison.tensors);
  chart_->show();
  layers_->setPlaceholder({});
  layers_->setAccessibleDescription({});
  layers_->setComparison({diagnosis_, &comparison});
  colouring_->setOverlay(overlayOf(diagnosis));
  report_->setEnabled(true);
  for (QAction* action : {bisect_, reproducer_})
    action->setEnabled(canBisect(diagnosis.request, comparison));

  if (!first) {
    followSelection();
    const std::vector<size_t> ranking = rankByError(comparison);
    if (!shownRow_ && !comparison.tensors.empty())
      showRow(ranking.empty() ? comparison.tensors.size() - 1 : ranking[0]);
    return;
  }
  fixing_.start(
      [known = diagnosis_](const Progress& progress) {
        return findPrecisionFix(known->request, known->comparison, progress);
      },
      [this](const std::optional<PrecisionFix>& fix) {
        amend([&](Diagnosis& known) { known.fix = fix; });
      });
  chooseRow(*first);
}

void TensorsView::amend(const std::function<void(Diagnosis&)>& change) {
  const auto amended = std::make_shared<Diagnosis>(*diagnosis_);
  change(*amended);
  diagnosis_ = amended;
  verdict_->setDiagnosis(*diagnosis_);
}

void TensorsView::findPass() {
  if (!diagnosis_ || !canBisect(diagnosis_->request, diagnosis_->comparison)) return;
  bisecting_.start(
      [known = diagnosis_](const Progress& progress) {
        const Bisection bisection = bisect(known->request, known->comparison, progress);
        return std::pair(bisection, placeOf(bisection, progress));
      },
      [this](const std::pair<Bisection, Place>& found) {
        amend([&](Diagnosis& known) { known.bisection = found.first; });
        if (found.first.stage > 0) selection_.goTo(found.second);
      });
}

void TensorsView::applyFix() {
  const std::vector<std::string> nodes = diagnosis_->fix->nodes;
  PipelineOptions options = timeline_->options();
  options.keptInF32.insert(nodes.begin(), nodes.end());
  runsNext_ = true;
  emit optionsChosen(options, qcat("Keep ", counted(std::ssize(nodes), "node"), " in fp32"));
}

void TensorsView::avoidPass() {
  const std::vector<std::string> names = diagnosis_->bisection->avoidance->skipped;
  PipelineOptions options = timeline_->options();
  options.skipped.insert(names.begin(), names.end());
  runsNext_ = true;
  selection_.goTo({.timeline = timeline_, .stage = timeline_->defaultStage()});
  emit optionsChosen(options, qcat("Switch ", join(names, ", "), " off"));
}

void TensorsView::saveReport() {
  askWhereToSave(this, {"Save the comparison", "*.html", "comparison.html"},
                 [this, known = diagnosis_](const QString& chosen) {
                   const std::string path = chosen.toStdString();
                   reporting_.start(
                       [=](const Progress& progress) {
                         writeFileAtomically(path, htmlReport(*known, progress));
                         return qcat("Saved ", path);
                       },
                       [this](const QString& message) { emit succeeded(message); });
                 });
}

void TensorsView::saveReproducer() {
  askWhereToSave(this, {"Name a new folder for the reproducer", {}, "reproducer"},
                 [this, known = diagnosis_](const QString& chosen) {
                   const std::string path = chosen.toStdString();
                   reproducing_.start(
                       [=](const Progress& progress) {
                         return qstr(irscope::saveReproducer(*known, path, progress));
                       },
                       [this](const QString& message) { emit succeeded(message); });
                 });
}

void TensorsView::showEvent(QShowEvent*) { followSelection(); }

/// By the node, or else by its tensor's name, which is the same in every stage.
void TensorsView::followSelection() {
  const SnapshotPtr& snapshot = selection_.snapshot();
  const Node* node = snapshot ? snapshot->module().find(selection_.node()) : nullptr;
  if (!node || !isVisible() || snapshot->module().isDump()) return;
  if (diagnosis_) {
    const auto isOfNode = [&](const TensorComparison& tensor) {
      return tensor.node == node->id ||
             std::ranges::count(node->results, tensor.name, &Result::name) > 0;
    };
    const auto& tensors = diagnosis_->comparison.tensors;
    if (shownRow_ && *shownRow_ < tensors.size() && isOfNode(tensors[*shownRow_])) return;
    const auto found = std::ranges::find_if(tensors, isOfNode);
    if (found != tensors.end()) return showRow(found - tensors.begin());
  }
  const Place place = snapshot->place.at(node->id);
  if (shownWeights_.module == place.module && shownWeights_.node == place.node) return;
  shownWeights_ = place;
  shownRow_.reset();
  figures_->clear();
  layers_->setChosenRow({});
  chart_->setChosen({});
  listing_.start([place](const Progress&) { return viewablesOf(place); },
                 [this](const std::vector<Viewable>& viewables) { viewer_->offer(viewables); });
}

void TensorsView::chooseRow(size_t row) {
  showRow(row);
  const auto& tensors = diagnosis_->comparison.tensors;
  if (row >= tensors.size()) return;
  selection_.goTo(
      {.timeline = timeline_, .stage = diagnosis_->request.a.stage, .node = tensors[row].node});
}

void TensorsView::showRow(size_t row) {
  if (std::exchange(shownRow_, row) == row) return;
  shownWeights_ = {};
  const auto& tensors = diagnosis_->comparison.tensors;
  figures_->setText(row < tensors.size() ? figuresOf(tensors[row]) : QString());
  layers_->setChosenRow(row);
  chart_->setChosen(row);
  listing_.start([known = diagnosis_,
                  row](const Progress& progress) { return viewablesOf(*known, row, progress); },
                 [this](const std::vector<Viewable>& viewables) { viewer_->offer(viewables); });
}

}  // namespace irscope
