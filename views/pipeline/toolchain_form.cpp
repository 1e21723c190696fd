#include "views/pipeline/toolchain_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include "core/toolchains/toolchain.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {

ToolchainForm::ToolchainForm()
    : origin_(paragraph({}, Tone::Muted)),
      choices_(new QWidget),
      table_(new Table("Rules", {{"Rules within its passes", 0, Column::Kind::Checkable}})) {
  origin_->setContentsMargins(10, 8, 6, 0);
  QVBoxLayout* column = stackIn(this);
  column->addWidget(origin_);
  column->addWidget(choices_);
  column->addWidget(table_, 1);
  column->addStretch();
  connect(table_, &Table::rowToggled, this, &ToolchainForm::toggleRule);
}

void ToolchainForm::setTimeline(const Timeline& timeline) {
  const bool isAnother = timeline.options().toolchain.name != options_.toolchain.name;
  options_ = timeline.options();
  const std::string& python = options_.toolchain.python;
  const bool hasPasses = timeline.outsideCompiler() != nullptr;
  origin_->setText(qcat(titleAndVersionOf(timeline),
                        python.empty() ? (hasPasses ? ", as bundled" : "") : ", from " + python,
                        hasPasses ? ". Its passes can be switched off in their list."
                                  : ". It compiles the model here, with no device."));
  if (isAnother) {
    QWidget* old = std::exchange(choices_, makeChoices());
    delete layout()->replaceWidget(old, choices_);
    delete old;
  }
  for (QComboBox* box : choices_->findChildren<QComboBox*>()) {
    const auto chosen = options_.toolchain.options.find(box->objectName().toStdString());
    box->setCurrentIndex(
        chosen == options_.toolchain.options.end() ? 0 : box->findText(qstr(chosen->second)));
  }
  for (QLineEdit* field : choices_->findChildren<QLineEdit*>()) {
    const auto chosen = options_.toolchain.options.find(field->objectName().toStdString());
    field->setText(chosen == options_.toolchain.options.end() ? "" : qstr(chosen->second));
  }

  table_->setVisible(hasPasses);
  rules_.clear();
  for (const StageHeader& header : timeline.headers())
    for (const std::string& rule : header.rules)
      if (std::ranges::count(rules_, rule) == 0) rules_.push_back(rule);
  table_->replaceRows(rules_.size(), [this](size_t row) {
    if (row >= rules_.size()) return std::vector<Cell>{};
    Cell cell{.text = qstr(rules_[row])};
    cell.checked = !options_.skipped.contains(rules_[row]);
    return std::vector{cell};
  });
}

QWidget* ToolchainForm::makeChoices() {
  auto* page = new QWidget;
  auto* form = new QFormLayout(page);
  form->setContentsMargins(10, 8, 6, 8);
  for (const ToolchainOption& option : toolchainNamed(options_.toolchain.name).options) {
    if (option.choices.empty()) {
      if (!option.label.empty() && option.key != "timeout")
        form->addRow(plainLabel(qstr(option.label), Tone::Muted), makeField(option));
      continue;
    }
    QComboBox* box = comboBox(qstr(option.label), 8);
    box->setToolTip(qstr(option.help));
    for (const std::string& choice : option.choices) box->addItem(qstr(choice));
    box->setObjectName(qstr(option.key));
    connect(box, &QComboBox::activated, this, [this, &option](int row) {
      PipelineOptions options = options_;
      options.toolchain.options[option.key] = option.choices.at(row);
      emit optionsChosen(options, qcat("Set ", option.key, " to ", option.choices.at(row)));
    });
    form->addRow(plainLabel(qstr(option.label), Tone::Muted), box);
  }
  return page;
}

QLineEdit* ToolchainForm::makeField(const ToolchainOption& option) {
  auto* field = new QLineEdit;
  field->setObjectName(qstr(option.key));
  field->setAccessibleName(qstr(option.label));
  field->setToolTip(qstr(option.help));
  field->setPlaceholderText(qstr(option.usual));
  connect(field, &QLineEdit::returnPressed, this, [this, field, &option] {
    const std::string value = field->text().trimmed().toStdString();
    PipelineOptions options = options_;
    options.toolchain.options[option.key] = value;
    if (value.empty()) options.toolchain.options.erase(option.key);
    emit optionsChosen(options,
                       qcat("Set ", option.key, " to ", value.empty() ? option.usual : value));
  });
  return field;
}

void ToolchainForm::toggleRule(size_t row) {
  PipelineOptions options = options_;
  const bool wasOff = options.skipped.erase(rules_[row]) > 0;
  if (!wasOff) options.skipped.insert(rules_[row]);
  emit optionsChosen(options, qcat("Switch ", rules_[row], wasOff ? " on" : " off"));
}

}  // namespace irscope
