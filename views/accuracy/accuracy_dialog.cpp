#include "views/accuracy/accuracy_dialog.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

QLineEdit* addPath(QFormLayout& form, const QString& name, const std::string& path,
                   const QString& hint, const QString& filters, bool mayBeFolder) {
  auto* field = new QLineEdit(qstr(path));
  field->setAccessibleName(name);
  field->setPlaceholderText(hint);
  form.addRow(name,
              pathRow(field, {name, filters + ";;All files (*)"}, mayBeFolder ? name : QString()));
  return field;
}

}  // namespace

AccuracyDialog::AccuracyDialog(QWidget* parent, AccuracyRequest request)
    : QDialog(parent), request_(std::move(request)), fault_(paragraph({}, Tone::Bad)) {
  setWindowTitle("Measure accuracy");
  setMinimumWidth(620);
  auto* form = new QFormLayout;
  reference_ =
      addPath(*form, "Float model", request_.reference, "the model before it was quantised",
              "Models (*.onnx *.tflite *.pt2)", false);
  dataset_ = addPath(*form, "Samples", request_.dataset,
                     "a folder of images, .npy or .npz files, or one array",
                     "Samples (*.npy *.npz *.png *.jpg *.jpeg)", true);
  outputs_ =
      addField(*form, "Outputs that count", join(request_.outputs, " "), "all, or some names");
  budget_ = addField(*form, "Error budget, %", request_.budget ? cat(100 * *request_.budget) : "",
                     "to search for remedies: 3.5");
  images_.addTo(*form, request_.images);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  buttons->button(QDialogButtonBox::Ok)->setText("Measure");
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  auto* column = new QVBoxLayout(this);
  column->addLayout(form);
  column->addWidget(fault_);
  column->addWidget(buttons);
  (request_.reference.empty() ? reference_ : budget_)->setFocus();
}

void AccuracyDialog::accept() try {
  request_.reference = reference_->text().toStdString();
  request_.dataset = dataset_->text().toStdString();
  if (request_.reference.empty() || request_.dataset.empty())
    fail("Choose the float model and the samples.");
  request_.outputs.clear();
  for (const QString& name : outputs_->text().split(' ', Qt::SkipEmptyParts))
    request_.outputs.push_back(name.toStdString());
  request_.budget.reset();
  if (!budget_->text().trimmed().isEmpty()) request_.budget = positiveNumberIn(*budget_) / 100;
  request_.images = images_.read();
  QDialog::accept();
} catch (const Error& error) {
  fault_->setText(qstr(error.what()));
}

}  // namespace irscope
