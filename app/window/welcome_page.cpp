#include "app/window/welcome_page.h"

#include <QAction>
#include <QDir>
#include <QPushButton>

#include "app/common/application.h"
#include "core/platform/installation.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

constexpr int kListWidth = 430;
constexpr int kNameWidth = 116;
constexpr qsizetype kMaxListed = 8;

QLabel* centred(const QString& text, Tone tone, const QFont& font) {
  QLabel* label = plainLabel(text, tone);
  label->setFont(font);
  label->setAlignment(Qt::AlignCenter);
  return label;
}

QHBoxLayout* addCentredRow(QVBoxLayout& column) {
  auto* row = new QHBoxLayout;
  auto* around = new QHBoxLayout;
  around->addStretch(1);
  around->addLayout(row);
  around->addStretch(1);
  column.addLayout(around);
  return row;
}

}  // namespace

std::vector<Sample> bundledSamples() {
  const QDir folder(QString::fromStdString(dataPath("samples")));
  std::vector<Sample> samples{{"detector.onnx", "See what keeps its layers off a DPU", "vitis-dpu"},
                              {"classifier.onnx", "Step through BatchNorm folding"},
                              {"dumps/stem_relay.log", "TVM Relay, pass by pass"},
                              {"dumps/mlp_relay_vm.txt", "Relay with explicit memory"},
                              {"dumps/block_relax.log", "TVM Relax and TIR"},
                              {"dumps/conv_mlir.log", "An MLIR log"},
                              {"dumps/sum_llvm.log", "An LLVM log, with control flow"},
                              {"dumps/dense_hlo.txt", "XLA HLO"}};
  for (Sample& sample : samples) sample.path = QDir::cleanPath(folder.filePath(sample.path));
  std::erase_if(samples, [](const Sample& sample) { return !QFileInfo::exists(sample.path); });
  return samples;
}

WelcomePage::WelcomePage(QAction* open, QAction* paste) {
  setObjectName("page");
  setAttribute(Qt::WA_StyledBackground);
  auto* column = new QVBoxLayout(this);
  column->setSpacing(10);
  column->addStretch(3);
  QLabel* logo = centred({}, Tone::Normal, uiFont());
  logo->setPixmap(applicationIcon().pixmap(QSize(72, 72), devicePixelRatio()));
  column->addWidget(logo);
  column->addWidget(
      centred("Drop a model or a compiler's log here", Tone::Normal, uiFont(22, QFont::Medium)));
  column->addWidget(
      centred("Step through its passes, see where a ? is born and what keeps layers off the "
              "accelerator,\nthen run it to find the first wrong layer.",
              Tone::Muted, uiFont(14)));
  column->addSpacing(6);
  QHBoxLayout* buttons = addCentredRow(*column);
  buttons->addWidget(pushButton("Open files…", true, [open] { open->trigger(); }));
  buttons->addWidget(pushButton("Paste IR", false, [paste] { paste->trigger(); }));
  column->addSpacing(18);

  QHBoxLayout* lists = addCentredRow(*column);
  lists->setSpacing(24);
  QVBoxLayout* samples = addList(*lists, "Samples");
  for (const Sample& sample : bundledSamples()) addEntry(*samples, sample.path, sample.description);
  samples->parentWidget()->setHidden(samples->isEmpty());
  recent_ = addList(*lists, "Recent");
  column->addStretch(4);
  column->addWidget(
      centred("ONNX  ·  LiteRT  ·  PyTorch  ·  Relay  ·  Relax and TIR  ·  MLIR  ·  LLVM  ·  HLO",
              Tone::Muted, uiFont(12)));
}

QVBoxLayout* WelcomePage::addList(QLayout& row, const QString& heading) {
  auto* box = new QWidget;
  box->setAccessibleName(heading);
  box->setMinimumWidth(kListWidth * 3 / 4);
  box->setMaximumWidth(kListWidth);
  QLabel* label = plainLabel(heading);
  label->setFont(uiFont(14, QFont::Medium));
  label->setContentsMargins(8, 0, 0, 6);
  auto* entries = new QVBoxLayout;
  QVBoxLayout* column = stackIn(box);
  column->addStrut(kListWidth);
  column->addWidget(label);
  column->addLayout(entries);
  column->addStretch(1);
  row.addWidget(box);
  return entries;
}

void WelcomePage::addEntry(QVBoxLayout& list, const QString& path, const QString& description) {
  const QString name = QDir(path).dirName();
  QPushButton* button = pushButton({}, false, [this, path] { emit fileChosen(path); });
  button->setObjectName("entry");
  button->setAccessibleName(name);
  button->setToolTip(plainTooltip(path));
  button->setCursor(Qt::PointingHandCursor);
  button->setFixedHeight(26);
  auto* detail = new ElidedLabel;
  detail->setText(description);
  auto* row = new QHBoxLayout(button);
  row->setContentsMargins(8, 0, 8, 0);
  for (QLabel* label :
       {plainLabel(abridged(name, 32), Tone::Accent), static_cast<QLabel*>(detail)}) {
    label->setAttribute(Qt::WA_TransparentForMouseEvents);
    if (label != detail) label->setMinimumWidth(std::max(label->sizeHint().width(), kNameWidth));
    row->addWidget(label, label == detail ? 1 : 0);
  }
  list.addWidget(button);
}

void WelcomePage::setRecentFiles(const QStringList& paths) {
  while (const QLayoutItem* item = recent_->takeAt(0)) {
    item->widget()->hide();
    item->widget()->deleteLater();
    delete item;
  }
  for (const QString& path : paths.mid(0, kMaxListed))
    addEntry(*recent_, path, QFileInfo(path).path());
  recent_->parentWidget()->setHidden(paths.isEmpty());
}

}  // namespace irscope
