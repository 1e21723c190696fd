#include "views/tensors/run_chooser.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFileInfo>

#include <algorithm>

#include "core/compiler/support/error.h"
#include "core/compiler/timeline/open.h"
#include "views/common/file_dialogs.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

constexpr std::array kEngines{EngineKind::Compiled, EngineKind::Reference, EngineKind::Ort};

/// What a row of a stage box stands for, where that is not a stage's index.
enum Row : int { ThisStage = -1, File = -2, AskModel = -3, AskTensors = -4, AskFolder = -5 };

QString folderOf(const Timeline& timeline) {
  return QFileInfo(qstr(timeline.paths().front())).absolutePath();
}

}  // namespace

Diagnosis diagnose(const RunChoice& choice, const RunSettings& settings, const Progress& progress) {
  ComparisonRequest request{
      .a = choice.a,
      .b = choice.b,
      .inputs = readInputFiles(settings.files, *moduleOf(choice.a, progress), settings.images),
      .seed = settings.seed,
      .tolerance = settings.tolerance,
      .trials = settings.triesSigns ? allTrials() : std::vector{Trial::Mixed},
      .dumpFormat = settings.dumpFormat};
  if (!choice.savedTensors.empty()) {
    request.b = {};
    useSavedTensors(request, choice.savedTensors, progress);
  } else if (!choice.otherModel.empty()) {
    request.b.timeline = openTimeline({choice.otherModel}, {}, progress);
    if (!request.b.timeline->isModel()) {
      fail(choice.otherModel, ": this is a dump, and only an ONNX model can be run");
    }
    const bool isAsWritten = request.a.stage <= stageAsWritten(*request.a.timeline);
    request.b.stage =
        isAsWritten ? stageAsWritten(*request.b.timeline) : request.b.timeline->defaultStage();
    if (request.b.engine == EngineKind::Ort) request.b.stage = 0;
  }
  return diagnose(std::move(request), choice.savedTensors, progress);
}

RunChooser::RunChooser() {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(6);
  a_ = addSide("A", EngineKind::Compiled);
  row->addSpacing(8);
  b_ = addSide("B", EngineKind::Ort);
  connect(b_.stage, &QComboBox::activated, this, &RunChooser::referenceChanged);
}

RunChooser::Side RunChooser::addSide(const QString& name, EngineKind engine) {
  const Side side{comboBox("Stage of run " + name, 11), comboBox("Engine of run " + name, 10)};
  side.stage->view()->setMinimumWidth(230);
  for (const EngineKind kind : kEngines) {
    side.engine->addItem(kind == EngineKind::Ort ? "ONNX Runtime" : qstr(nameOf(kind)));
    if (kind == engine) side.engine->setCurrentIndex(side.engine->count() - 1);
  }
  QLabel* label = plainLabel(name);
  label->setFont(uiFont(13, QFont::Medium));
  layout()->addWidget(label);
  layout()->addWidget(side.stage);
  layout()->addWidget(side.engine);
  return side;
}

void RunChooser::setTimeline(TimelinePtr timeline, bool isSameModel) {
  timeline_ = std::move(timeline);
  if (!isSameModel) {
    file_.clear();
    a_.stage->clear();
    b_.stage->clear();
  }
  listStages();
}

void RunChooser::listStages() {
  for (const auto& [box, fallback] : {std::pair(a_.stage, 0), std::pair(b_.stage, 1)}) {
    const QString chosen = box->currentText();
    box->clear();
    box->addItem("this stage", ThisStage);
    for (size_t stage = 0; timeline_->isModel() && stage <= timeline_->lastGraphStage(); ++stage) {
      box->addItem(qstr(timeline_->headers()[stage].name), static_cast<int>(stage));
    }
    if (box == b_.stage) {
      box->insertSeparator(box->count());
      if (!file_.empty()) box->addItem(QFileInfo(qstr(file_)).fileName(), File);
      box->addItem("Another model…", AskModel);
      box->addItem("Saved tensors…", AskTensors);
      box->addItem("A folder of saved tensors…", AskFolder);
    }
    const int kept = chosen.isEmpty() ? -1 : box->findText(chosen);
    box->setCurrentIndex(kept >= 0 ? kept : timeline_->isModel() ? fallback : 0);
  }
  referenceChanged();
}

void RunChooser::referenceChanged() {
  const int row = b_.stage->currentData().toInt();
  if (row >= File) {
    reference_ = b_.stage->currentIndex();
    b_.engine->setEnabled(row != File || fileIsModel_);
    return;
  }
  b_.stage->setCurrentIndex(reference_);
  if (row == AskModel) return askForModel();
  askForTensors(row == AskFolder);
}

void RunChooser::askForModel() {
  askForFile(
      this,
      {"Compare with another model", "ONNX models (*.onnx);;All files (*)", folderOf(*timeline_)},
      [this](const QString& path) { chooseFile(path.toStdString(), true); });
}

void RunChooser::askForTensors(bool folder) {
  const FileQuestion question{
      "Compare with saved tensors",
      folder ? "" : "Tensors (*.npz *.json *.npy *.pb *.raw *.bin);;All files (*)",
      folderOf(*timeline_)};
  (folder ? askForFolder : askForFile)(
      this, question, [this](const QString& path) { chooseFile(path.toStdString(), false); });
}

void RunChooser::chooseFile(const std::string& path, bool isModel) {
  file_ = path;
  fileIsModel_ = isModel;
  listStages();
  b_.stage->setCurrentIndex(b_.stage->findData(File));
  referenceChanged();
}

RunSpec RunChooser::specOf(const Side& side, size_t stageOnShow) const {
  const int row = side.stage->currentData().toInt();
  const size_t stage = row >= 0 ? row : std::min(stageOnShow, timeline_->lastGraphStage());
  return {timeline_, stage, kEngines.at(side.engine->currentIndex())};
}

RunChoice RunChooser::choice(size_t stageOnShow) const {
  RunChoice choice{specOf(a_, stageOnShow), specOf(b_, stageOnShow)};
  if (b_.stage->currentData() == File)
    (fileIsModel_ ? choice.otherModel : choice.savedTensors) = file_;
  return choice;
}

}  // namespace irscope
