#include "app/workbench/pin_dialog.h"

#include <QDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>

#include <algorithm>
#include <climits>

#include "core/compiler/sizes/input_sizes.h"
#include "core/compiler/timeline/timeline.h"
#include "core/session/sizes.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

constexpr int kNotPinned = -1;

QSpinBox* sizeField(const std::string& symbol, const Pins& pins) {
  auto* field = new QSpinBox;
  field->setAccessibleName(qstr(symbol));
  field->setRange(kNotPinned, INT_MAX);
  field->setSpecialValueText("not pinned");
  field->setValue(kNotPinned);
  if (const auto pinned = pins.dims.find(symbol); pinned != pins.dims.end())
    field->setValue(static_cast<int>(std::min<int64_t>(pinned->second, INT_MAX)));
  return field;
}

}  // namespace

std::vector<std::string> pinnableSymbols(const Timeline& timeline) {
  std::vector<std::string> symbols;
  if (!timeline.can(Can::Run)) return symbols;
  for (const auto& [symbol, size] : timeline.options().pins.dims) symbols.push_back(symbol);
  // The first stage is computed as the model opens.
  std::ranges::copy(inputSymbols(*timeline.stage(0, Progress::none())->module),
                    std::back_inserter(symbols));
  return symbols;
}

void askForPins(QWidget* parent, const Timeline& timeline, const SizeReport& unpinned,
                const std::function<void(const Pins&)>& onAccepted) {
  const Pins& pins = timeline.options().pins;
  auto* fieldsPage = new QWidget;
  fieldsPage->setObjectName("page");
  auto* form = new QFormLayout(fieldsPage);
  std::vector<std::pair<std::string, QSpinBox*>> fields;
  for (const std::string& symbol : pinnableSymbols(timeline)) {
    fields.emplace_back(symbol, sizeField(symbol, pins));
    form->addRow(plainLabel(abridged(qstr(symbol), 48)), fields.back().second);
  }
  auto* scroller = new QScrollArea;
  scroller->setWidgetResizable(true);
  scroller->setWidget(fieldsPage);

  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle("Pin sizes");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setMinimumWidth(440);
  QPushButton* pin = pushButton("Pin", true, [dialog] { dialog->accept(); });
  auto* buttons = new QHBoxLayout;
  buttons->addStretch(1);
  buttons->addWidget(pushButton("Cancel", false, [dialog] { dialog->reject(); }));
  buttons->addWidget(pin);
  auto* column = new QVBoxLayout(dialog);
  column->addWidget(plainLabel("Give the inputs' symbolic dimensions a fixed size.", Tone::Muted));
  column->addWidget(scroller);
  QLabel* objection = paragraph({}, Tone::Bad);
  objection->setObjectName("objection");
  column->addWidget(objection);
  column->addLayout(buttons);
  pin->setDefault(true);

  const auto chosen = [pins, fields] {
    Pins all{.shapes = pins.shapes};
    for (const auto& [symbol, field] : fields)
      if (field->value() != kNotPinned) all.dims[symbol] = field->value();
    return all;
  };
  const auto judge = [chosen, unpinned, objection, pin] {
    objection->setText(qstr(objectionTo(chosen().dims, unpinned)));
    objection->setVisible(!objection->text().isEmpty());
    pin->setEnabled(objection->text().isEmpty());
  };
  for (const auto& [symbol, field] : fields)
    QObject::connect(field, &QSpinBox::valueChanged, dialog, judge);
  judge();
  QObject::connect(dialog, &QDialog::accepted, dialog,
                   [chosen, onAccepted] { onAccepted(chosen()); });
  dialog->open();
  if (fields.empty()) return;
  fields.front().second->setFocus();
  fields.front().second->selectAll();
}

}  // namespace irscope
