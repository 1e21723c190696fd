#include "views/tensors/run_chooser.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFileInfo>

#include <algorithm>

#include "views/common/file_dialogs.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

/// What a row of a stage box stands for, where that is not a stage's index.
enum Row : int { ThisStage = -1, File = -2, AskModel = -3, AskTensors = -4, AskFolder = -5 };

QString folderOf(const Timeline& timeline) {
  return QFileInfo(qstr(timeline.paths().front())).absolutePath();
}

}  // namespace

RunChooser::RunChooser() {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 0, 0);
  row->setSpacing(6);
  a_ = addSide("A", "compiled");
  row->addSpacing(8);
  b_ = addSide("B", "ort");
  connect(b_.stage, &QComboBox::activated, this, &RunChooser::referenceChanged);
}

RunChooser::Side RunChooser::addSide(const QString& name, std::string_view engine) {
  const Side side{comboBox("Stage of run " + name, 11), comboBox("Engine of run " + name, 10)};
  side.stage->view()->setMinimumWidth(230);
  for (const EngineKind* kind : engineKinds())
    side.engine->addItem(qstr(kind->title), qstr(kind->name));
  side.engine->setCurrentIndex(side.engine->findData(qstr(engine)));
  QLabel* label = plainLabel(name);
  label->setFont(uiFont(13, QFont::Medium));
  layout()->addWidget(label);
  layout()->addWidget(side.stage);
  layout()->addWidget(side.engine);
  return side;
}

void RunChooser::setTimeline(TimelinePtr timeline, bool isSameModel) {
  if (!timeline_ || timeline_->defaultEngine() != timeline->defaultEngine()) {
    a_.engine->setCurrentIndex(a_.engine->findData(qstr(timeline->defaultEngine())));
    // A vendor's Python need not have ONNX Runtime.
    if (engineNamed(timeline->defaultEngine())->needsPython())
      b_.engine->setCurrentIndex(b_.engine->findData("compiled"));
  }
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
    for (size_t stage = 0; timeline_->can(Can::Run) && stage <= timeline_->lastGraphStage();
         ++stage) {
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
    box->setCurrentIndex(kept >= 0 ? kept : timeline_->can(Can::Run) ? fallback : 0);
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
  askForFile(this,
             {"Compare with another model", "Models (*.onnx *.tflite *.pt2);;All files (*)",
              folderOf(*timeline_)},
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

std::string RunChooser::stageOf(const Side& side, size_t stageOnShow) const {
  const int row = side.stage->currentData().toInt();
  return row >= 0 ? cat(row) : cat(stageOnShow);
}

CompareRequest RunChooser::choice(size_t stageOnShow) const {
  CompareRequest request{.timeline = timeline_,
                         .stage = stageOf(a_, stageOnShow),
                         .engine = engineKinds().at(a_.engine->currentIndex()),
                         .referenceStage = stageOf(b_, stageOnShow),
                         .referenceEngine = engineKinds().at(b_.engine->currentIndex())};
  if (b_.stage->currentData() != File) return request;
  (fileIsModel_ ? request.otherModel : request.savedTensors) = file_;
  // As the second opinion, ONNX Runtime gets the other file as it is.
  const bool isSecondOpinion =
      request.referenceEngine->isOrt && request.referenceEngine != request.engine;
  request.referenceStage = isSecondOpinion ? "0" : "";
  return request;
}

}  // namespace irscope
