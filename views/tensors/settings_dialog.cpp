#include "views/tensors/settings_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QScrollArea>
#include <QSpinBox>

#include <algorithm>
#include <climits>

#include "core/runtime/comparison/saved_tensors.h"
#include "core/support/error.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

QCheckBox* addSwitch(QFormLayout& form, const QString& text, bool isOn) {
  auto* box = new QCheckBox(text);
  box->setChecked(isOn);
  form.addRow(QString(), box);
  return box;
}

}  // namespace

SettingsDialog::SettingsDialog(QWidget* parent, const Module& model, RunSettings settings)
    : QDialog(parent), settings_(std::move(settings)), fault_(paragraph({}, Tone::Bad)) {
  setWindowTitle("Inputs");
  setMinimumWidth(720);
  auto* left = new QFormLayout;
  images_.addTo(*left, settings_.images);
  auto* right = new QFormLayout;
  addSavedTensors(*right);
  auto* halves = new QHBoxLayout;
  halves->setSpacing(24);
  halves->addLayout(left, 1);
  halves->addLayout(right, 1);
  auto* generated = new QFormLayout;
  addGenerated(*generated);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  auto* column = new QVBoxLayout(this);
  column->addWidget(makeFiles(model));
  column->addLayout(generated);
  column->addLayout(halves);
  column->addWidget(fault_);
  column->addWidget(buttons);
  files_.front().second->setFocus();
}

QWidget* SettingsDialog::makeFiles(const Module& model) {
  constexpr size_t kRowsInSight = 6;
  auto* page = new QWidget;
  auto* form = new QFormLayout(page);
  form->setContentsMargins(0, 0, 0, 0);
  addFileRow(*form, {}, ".npz, Polygraphy's JSON or a folder of tensors");
  for (const NodeId id : model.entry()->body().arguments) {
    addFileRow(*form, model.name({id, 0}),
               qcat(typeOfInput(model.node(id)).toString(),
                    ": generated, or a .npy, .pb, raw, PNG or JPEG file"));
  }
  if (files_.size() <= kRowsInSight) return page;
  auto* scroller = new QScrollArea;
  scroller->setWidgetResizable(true);
  scroller->setWidget(page);
  scroller->setFixedHeight(200);
  return scroller;
}

void SettingsDialog::addFileRow(QFormLayout& form, const std::string& input, const QString& hint) {
  const auto chosen = std::ranges::find(settings_.files, input, &InputFile::name);
  auto* field = new QLineEdit(chosen == settings_.files.end() ? QString() : qstr(chosen->path));
  field->setAccessibleName(input.empty() ? "All inputs" : qcat("Input ", input));
  field->setPlaceholderText(hint);
  files_.emplace_back(input, field);

  QLayout* row = pathRow(field,
                         {"Input",
                          "Tensors and images (*.npy *.npz *.pb *.json *.raw *.bin *.png *.jpg "
                          "*.jpeg);;All files (*)"},
                         input.empty() ? "Inputs" : "");
  form.addRow(plainLabel(input.empty() ? "All inputs" : abridged(qstr(input), 32)), row);
}

void SettingsDialog::addGenerated(QFormLayout& form) {
  addHeading(form, "Comparing");
  seed_ = new QSpinBox;
  seed_->setAccessibleName("Seed");
  seed_->setRange(0, INT_MAX);
  seed_->setValue(static_cast<int>(std::min<uint64_t>(settings_.seed, INT_MAX)));
  form.addRow("Seed", seed_);
  tolerance_ = addField(form, "Tolerance", settings_.tolerance ? cat(*settings_.tolerance) : "",
                        "by each tensor's precision, or a relative error such as 0.01");
  signs_ = addSwitch(form, "Also try other generated inputs: of one sign, zero, masked and large",
                     settings_.trials.size() > 1);
}

void SettingsDialog::addSavedTensors(QFormLayout& form) {
  const SavedFormat& format = settings_.savedFormat;
  addHeading(form, "Saved tensors, as run B");
  layout_ = addChoice(form, "Layout", {"recognise", "NCHW", "NHWC"},
                      format.channelsLast ? 1 + static_cast<int>(*format.channelsLast) : 0);
  rawType_ =
      addChoice(form, "Type of raw files",
                {"recognise", "f32", "f16", "bf16", "i8", "u8", "i16", "u16", "i32", "i64"}, 0);
  rawType_->setCurrentText(qstr(nameOf(format.rawType)));
  const auto spelt = [](const auto& entry) {
    return cat(entry.first, entry.first.empty() ? "" : "=", entry.second.scale, ',',
               entry.second.zero);
  };
  scales_ = addField(form, "Scales", join(format.quantisations, " ", spelt),
                     "fitted, or [NAME=]SCALE[,ZERO] …");
}

RunSettings SettingsDialog::read() const {
  RunSettings settings{.images = images_.read(),
                       .seed = static_cast<uint64_t>(seed_->value()),
                       .trials = signs_->isChecked() ? allTrials() : std::vector{Trial::Mixed}};
  for (const auto& [name, field] : files_) {
    if (!field->text().isEmpty()) settings.files.push_back({name, field->text().toStdString()});
  }
  if (!tolerance_->text().trimmed().isEmpty()) settings.tolerance = positiveNumberIn(*tolerance_);
  SavedFormat& format = settings.savedFormat;
  if (layout_->currentIndex() > 0) format.channelsLast = layout_->currentIndex() == 2;
  format.rawType = parseDType(rawType_->currentText().toStdString()).value_or(DType::Unknown);
  for (const QString& scale : scales_->text().split(' ', Qt::SkipEmptyParts)) {
    addQuantisation(format, scale.toStdString());
  }
  return settings;
}

void SettingsDialog::accept() {
  try {
    settings_ = read();
    QDialog::accept();
  } catch (const Error& error) {
    fault_->setText(qstr(error.what()));
  }
}

}  // namespace irscope
