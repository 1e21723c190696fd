#include "views/tensors/tensors_view.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>

#include <algorithm>
#include <climits>

#include "core/runtime/inputs.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"
#include "views/tensors/heat_maps.h"

namespace irscope {
namespace {

constexpr std::array kEngines{EngineKind::Compiled, EngineKind::Reference, EngineKind::Ort};

Cell errorCell(double error, bool ok) {
  return {.text = error == 0 ? "0" : QString::number(error, 'e', 1),
          .tone = ok ? Tone::Normal : Tone::Bad,
          .number = std::isnan(error) ? INFINITY : error,
          .tooltip = qcat(error)};
}

std::vector<Cell> rowOf(const TensorComparison& tensor, bool isFirstDivergence) {
  Cell name{.text = qstr(tensor.nodeName),
            .tooltip = qcat(tensor.name, ' ', toString(tensor.shape), '\n', tensor.note).trimmed()};
  if (isFirstDivergence) name.badge = "first";
  return {{tensor.ok ? "✓" : "✕", tensor.ok ? Tone::Good : Tone::Bad},
          name,
          {qstr(tensor.op), Tone::Muted},
          errorCell(tensor.maxAbs, tensor.ok),
          errorCell(tensor.relativeError, tensor.ok),
          {.text = QString::number(tensor.cosine, 'f', 5), .number = tensor.cosine}};
}

QString verdictOf(const Comparison& comparison) {
  const auto& tensors = comparison.tensors;
  std::string text = cat("all ", counted(std::ssize(tensors), "layer"), " agree.");
  if (tensors.empty()) text = "the two runs share no tensor.";
  if (comparison.firstDivergence)
    text = cat(std::ranges::count(tensors, false, &TensorComparison::ok), " of ", tensors.size(),
               " layers differ, first ", tensors[*comparison.firstDivergence].nodeName, '.');
  if (!comparison.assumedDims.empty())
    text += cat(" Assumed ", describeDims(comparison.assumedDims), '.');
  if (!comparison.fusedAway.empty()) text += cat(' ', comparison.fusedAway.size(), " fused away.");
  if (!comparison.unpaired.empty()) text += cat(' ', comparison.unpaired.size(), " unpaired.");
  if (!comparison.delegated.empty())
    text += cat(" Delegated to ONNX Runtime: ", join(comparison.delegated, ", "), '.');
  return qstr(text);
}

}  // namespace

TensorsView::TensorsView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      verdict_(new ElidedLabel),
      layers_(new Table("Layers", {{"", 32},
                                   {"Layer"},
                                   {"Op", 90},
                                   {"Max error", 78, Column::Kind::Number},
                                   {"Relative", 72, Column::Kind::Number},
                                   {"Cosine", 72, Column::Kind::Number}})),
      caption_(new ElidedLabel(Tone::Normal)),
      channel_(new QSpinBox),
      maps_(new HeatMaps),
      comparing_(jobs, "Running", [this](const QString& message) { reset(message); }),
      capturing_(jobs, "Fetching the tensor",
                 [this](const QString& message) { maps_->setMessage(message); }),
      slicing_(jobs, "Drawing the tensor") {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  a_ = addSide(*header, "A", EngineKind::Compiled);
  header->addSpacing(8);
  b_ = addSide(*header, "B", EngineKind::Ort);
  header->addWidget(pushButton("Run", false, [this] { run(); }));
  header->addSpacing(4);
  header->addWidget(verdict_, 1);
  verdict_->setObjectName("verdict");
  verdict_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

  auto* halves = new QSplitter;
  halves->setHandleWidth(1);
  halves->addWidget(layers_);
  halves->addWidget(viewer_ = makeViewer());
  halves->setSizes({1000, 1000});
  column->addWidget(halves, 1);
  layers_->allowSorting();

  connect(&selection_, &Selection::changed, this, &TensorsView::followSelection);
  connect(channel_, &QSpinBox::valueChanged, this, &TensorsView::showPlane);
  connect(layers_, &Table::rowChosen, this, [this](size_t row) {
    showLayer(row);
    selection_.goTo(
        {.timeline = timeline_, .stage = request_.a.stage, .node = comparison_.tensors[row].node});
  });
}

TensorsView::Side TensorsView::addSide(QLayout& header, const QString& name, EngineKind engine) {
  const Side side{comboBox("Stage of run " + name, 10), comboBox("Engine of run " + name, 10)};
  side.stage->view()->setMinimumWidth(200);
  for (const EngineKind kind : kEngines) {
    side.engine->addItem(kind == EngineKind::Ort ? "ONNX Runtime" : qstr(nameOf(kind)));
    if (kind == engine) side.engine->setCurrentIndex(side.engine->count() - 1);
  }
  QLabel* label = plainLabel(name);
  label->setFont(uiFont(13, QFont::Medium));
  header.addWidget(label);
  header.addWidget(side.stage);
  header.addWidget(side.engine);
  return side;
}

QWidget* TensorsView::makeViewer() {
  auto* viewer = new QWidget;
  viewer->setObjectName("page");
  auto* row = new QHBoxLayout;
  row->setContentsMargins(12, 3, 6, 0);
  row->setSpacing(6);
  row->addWidget(caption_, 1);
  row->addWidget(plainLabel("Channel", Tone::Muted));
  row->addWidget(channel_);
  caption_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  channel_->setAccessibleName("Channel");
  channel_->setToolTip("An index over all axes but the last two. It starts at the worst channel.");
  channel_->setMinimumWidth(84);
  QVBoxLayout* column = stackIn(viewer);
  column->addLayout(row);
  column->addWidget(maps_, 1);
  return viewer;
}

void TensorsView::setTimeline(TimelinePtr timeline) {
  const bool sameFiles = timeline_ && timeline_->paths() == timeline->paths();
  timeline_ = std::move(timeline);
  QStringList stages{"this stage"};
  if (timeline_->isModel())
    for (const StageHeader& header : timeline_->headers()) stages << qstr(header.name);
  for (const auto& [box, fallback] : {std::pair(a_.stage, 0), std::pair(b_.stage, 1)}) {
    const qsizetype kept = sameFiles ? stages.indexOf(box->currentText()) : -1;
    box->clear();
    box->addItems(stages);
    box->setCurrentIndex(kept < 0 ? fallback : static_cast<int>(kept));
  }
  setEnabled(timeline_->isModel());
  reset(
      timeline_->isModel()
          ? "Run (F5) computes A and B on the same generated inputs, and compares every layer."
          : "A log holds no weights, so it cannot run. Open the ONNX model to compare its layers.");
}

void TensorsView::reset(const QString& message) {
  for (Job* job : {&comparing_, &capturing_, &slicing_}) job->cancel();
  layers_->clearRows();
  layers_->setPlaceholder(message);
  comparison_ = {};
  tensors_ = {};
  shownLayer_.reset();
  verdict_->clear();
  viewer_->hide();
}

RunSpec TensorsView::specOf(const Side& side) const {
  const int row = side.stage->currentIndex();
  const size_t shown = std::min(selection_.snapshot()->place.stage, timeline_->lastGraphStage());
  return {timeline_, row == 0 ? shown : row - 1, kEngines.at(side.engine->currentIndex())};
}

void TensorsView::run() {
  if (!timeline_ || !timeline_->isModel() || !selection_.snapshot()) return;
  reset("Running…");
  request_ = {.a = specOf(a_), .b = specOf(b_)};
  comparing_.start(
      [request = request_](const Progress& progress) { return compareRuns(request, progress); },
      [this](const Comparison& comparison) { showComparison(comparison); });
}

void TensorsView::showComparison(Comparison comparison) {
  comparison_ = std::move(comparison);
  const auto& tensors = comparison_.tensors;
  const auto& headers = timeline_->headers();
  verdict_->setText(qcat(headers[request_.a.stage].name, ": ") + verdictOf(comparison_));
  setTone(*verdict_, comparison_.firstDivergence || tensors.empty() ? Tone::Bad : Tone::Good);
  layers_->setPlaceholder({});
  layers_->setRows(tensors.size(), [this](size_t row) {
    return rowOf(comparison_.tensors[row], row == comparison_.firstDivergence);
  });
  if (tensors.empty()) return;
  viewer_->show();
  if (!comparison_.firstDivergence) followSelection();
  if (shownLayer_) return;
  const auto worst = std::ranges::max_element(tensors, {}, &TensorComparison::relativeError);
  const size_t row = comparison_.firstDivergence.value_or(worst - tensors.begin());
  layers_->setChosenRow(row);
  showLayer(row);
}

void TensorsView::showEvent(QShowEvent*) { followSelection(); }

/// By the tensor's name, which is the same in every stage.
void TensorsView::followSelection() {
  const SnapshotPtr& snapshot = selection_.snapshot();
  const Node* node = snapshot ? snapshot->module().find(selection_.node()) : nullptr;
  if (!node || !isVisible()) return;
  const auto isOfNode = [&](const TensorComparison& tensor) {
    return std::ranges::count(node->results, tensor.name, &Result::name) > 0;
  };
  const auto& tensors = comparison_.tensors;
  if (shownLayer_ && isOfNode(tensors[*shownLayer_])) return;
  const auto found = std::ranges::find_if(tensors, isOfNode);
  if (found == tensors.end()) return;
  layers_->setChosenRow(found - tensors.begin());
  showLayer(found - tensors.begin());
}

void TensorsView::showLayer(size_t row) {
  if (std::exchange(shownLayer_, row) == row && tensors_.a) return;
  const TensorComparison& layer = comparison_.tensors[row];
  caption_->setText(qcat(layer.name, "   ") + extentsLabel(layer.shape) + qcat("   ", layer.note));
  tensors_ = {};
  slicing_.cancel();
  maps_->setMessage("Computing…");

  const int64_t planes = std::min<int64_t>(planeCount(layer.shape), INT_MAX);
  channel_->setRange(0, static_cast<int>(std::max<int64_t>(planes - 1, 0)));
  channel_->setSuffix(qcat(" of ", planes));
  channel_->setValue(layer.shape.size() == 4 ? static_cast<int>(layer.worstChannel.value_or(0))
                                             : 0);
  capturing_.start([request = request_, name = layer.name](
                       const Progress& progress) { return captureTensor(request, name, progress); },
                   [this](const TensorPair& tensors) {
                     tensors_ = tensors;
                     showPlane();
                   });
}

void TensorsView::showPlane() {
  if (!tensors_.a) return;
  slicing_.start([tensors = tensors_, plane = channel_->value()](
                     const Progress&) { return HeatMaps::mapsOf(tensors.a, tensors.b, plane); },
                 [this](const auto& maps) { maps_->setMaps(maps); });
}

}  // namespace irscope
