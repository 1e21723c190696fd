#include "views/tensors/form_fields.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QToolButton>

#include "core/runtime/formats/number_lists.h"
#include "core/support/error.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

std::vector<double> numbersIn(const QLineEdit& field) {
  std::vector<double> numbers = parseNumbers(field.text().toStdString());
  if (numbers.empty()) fail(field.accessibleName().toStdString(), " takes numbers, such as 0.5.");
  return numbers;
}

}  // namespace

void addHeading(QFormLayout& form, const QString& title) {
  QLabel* label = plainLabel(title);
  label->setFont(uiFont(13, QFont::Medium));
  label->setContentsMargins(0, 8, 0, 0);
  form.addRow(label);
}

QLineEdit* addField(QFormLayout& form, const QString& name, const std::string& text,
                    const QString& hint) {
  auto* field = new QLineEdit(qstr(text));
  field->setAccessibleName(name);
  field->setPlaceholderText(hint);
  form.addRow(name, field);
  return field;
}

QComboBox* addChoice(QFormLayout& form, const QString& name, const QStringList& items,
                     int current) {
  QComboBox* box = comboBox(name, 12);
  box->addItems(items);
  box->setCurrentIndex(current);
  form.addRow(name, box);
  return box;
}

QLayout* pathRow(QLineEdit* field, const FileQuestion& file, const QString& folderTitle) {
  const auto fill = [field](const QString& path) { field->setText(path); };
  auto* row = new QHBoxLayout;
  row->addWidget(field, 1);
  if (!folderTitle.isEmpty())
    row->addWidget(toolButton(Glyph::Open, "Choose a folder",
                              [=] { askForFolder(field, {folderTitle}, fill); }));
  row->addWidget(toolButton(Glyph::File, "Choose a file", [=] { askForFile(field, file, fill); }));
  return row;
}

double positiveNumberIn(const QLineEdit& field) {
  const std::vector<double> numbers = numbersIn(field);
  if (numbers.size() != 1 || numbers[0] <= 0) {
    fail(field.accessibleName().toStdString(), " takes one number above 0.");
  }
  return numbers[0];
}

void ImageFields::addTo(QFormLayout& form, const ImageOptions& images) {
  addHeading(form, "Images");
  fit_ = addChoice(form, "Resize", {"stretch", "crop", "letterbox"}, static_cast<int>(images.fit));
  order_ = addChoice(form, "Channel order", {"RGB", "BGR"}, images.isBgr ? 1 : 0);
  divisor_ = addField(form, "Divide by", cat(1 / images.scale));
  mean_ = addField(form, "Mean", join(images.mean, ", "));
  deviation_ = addField(form, "Deviation", join(images.deviation, ", "));
}

ImageOptions ImageFields::read() const {
  return {static_cast<ImageFit>(fit_->currentIndex()), order_->currentIndex() == 1,
          1 / positiveNumberIn(*divisor_), numbersIn(*mean_), numbersIn(*deviation_)};
}

}  // namespace irscope
