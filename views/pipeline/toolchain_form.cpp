#include "views/pipeline/toolchain_form.h"

#include <QComboBox>
#include <QFormLayout>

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
  connect(table_, &Table::rowToggled, this, &ToolchainForm::toggleRule);
}

void ToolchainForm::setTimeline(const Timeline& timeline) {
  const bool isAnother = timeline.options().toolchain.name != options_.toolchain.name;
  options_ = timeline.options();
  const std::string& python = options_.toolchain.python;
  origin_->setText(qcat(timeline.outsideCompiler()->titleAndVersion(),
                        python.empty() ? ", as bundled" : ", from " + python,
                        ". Its passes can be switched off in their list."));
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
    if (option.choices.empty()) continue;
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

void ToolchainForm::toggleRule(size_t row) {
  PipelineOptions options = options_;
  const bool wasOff = options.skipped.erase(rules_[row]) > 0;
  if (!wasOff) options.skipped.insert(rules_[row]);
  emit optionsChosen(options, qcat("Switch ", rules_[row], wasOff ? " on" : " off"));
}

}  // namespace irscope
