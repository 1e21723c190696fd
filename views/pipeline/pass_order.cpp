#include "views/pipeline/pass_order.h"

#include <QHeaderView>
#include <QMenu>
#include <QToolButton>

#include <algorithm>

#include "core/toolchains/builtin/pipeline_file.h"
#include "views/common/icons.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

const std::vector<KnownPass>& known() {
  static const std::vector<KnownPass> passes = knownPasses();
  return passes;
}

size_t rankOf(const std::string& pass) {
  return std::ranges::find(known(), pass, &KnownPass::name) - known().begin();
}

std::vector<std::string> defaultOrder() {
  std::vector<std::string> names;
  std::ranges::transform(known(), std::back_inserter(names), &KnownPass::name);
  return names;
}

}  // namespace

size_t usualPlaceOf(const std::string& pass, const std::vector<std::string>& passes) {
  size_t place = passes.size();
  while (place > 0 && rankOf(passes[place - 1]) > rankOf(pass)) --place;
  return place;
}

PassOrder::PassOrder()
    : table_(new Table("Order", {{""}})),
      remove_(toolButton(Glyph::Minus, "Remove the pass", [this] { removeChosen(); })),
      up_(toolButton(Glyph::Up, "Run it earlier", [this] { moveChosen(-1); })),
      down_(toolButton(Glyph::Down, "Run it later", [this] { moveChosen(1); })) {
  table_->keepOrder();
  auto* menu = new QMenu(this);
  menu->setToolTipsVisible(true);
  for (const KnownPass& pass : known())
    menu->addAction(qstr(pass.name), this, [this, &pass] { add(pass.name); })
        ->setToolTip(plainTooltip(qstr(pass.summary)));
  QToolButton* plus = toolButton(Glyph::Plus, "Add a pass", [this, menu] {
    menu->popup(table_->mapToGlobal(QPoint(table_->width() - menu->sizeHint().width(), 0)));
  });

  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column, "Order");
  header->setSpacing(2);
  header->addStretch(1);
  for (QToolButton* button : {plus, remove_, up_, down_}) header->addWidget(button);
  column->addWidget(table_);
  table_->header()->hide();
  table_->setPlaceholder("No pass runs.");
  connect(table_, &Table::rowChosen, this, &PassOrder::updateButtons);
}

void PassOrder::setOptions(const PipelineOptions& options) {
  options_ = options;
  passes_ = options.passes.value_or(defaultOrder());
  table_->setRows(passes_.size(), [passes = passes_, off = options.skipped](size_t row) {
    const size_t rank = rankOf(passes[row]);
    return std::vector<Cell>{{.text = qstr(passes[row]),
                              .tooltip = rank < known().size() ? qstr(known()[rank].summary) : "",
                              .badge = off.contains(passes[row]) ? "off" : "",
                              .badgeTone = Tone::Muted}};
  });
  if (const auto row = std::exchange(nextChosen_, {}); row && !passes_.empty())
    table_->setChosenRow(std::min(*row, passes_.size() - 1));
  updateButtons();
}

void PassOrder::updateButtons() {
  const std::optional<size_t> row = table_->chosenRow();
  remove_->setEnabled(row.has_value());
  up_->setEnabled(row > 0U);
  down_->setEnabled(row && *row + 1 < passes_.size());
}

void PassOrder::add(const std::string& pass) {
  const std::optional<size_t> chosen = table_->chosenRow();
  const size_t place = chosen ? *chosen + 1 : usualPlaceOf(pass, passes_);
  std::vector<std::string> passes = passes_;
  passes.insert(passes.begin() + place, pass);
  propose(std::move(passes), place, qcat("Add ", pass));
}

void PassOrder::removeChosen() {
  const size_t row = *table_->chosenRow();
  std::vector<std::string> passes = passes_;
  passes.erase(passes.begin() + row);
  propose(std::move(passes), row, qcat("Remove ", passes_[row]));
}

void PassOrder::moveChosen(int direction) {
  const size_t row = *table_->chosenRow();
  std::vector<std::string> passes = passes_;
  std::swap(passes[row], passes[row + direction]);
  propose(std::move(passes), row + direction, qcat("Move ", passes_[row]));
}

void PassOrder::propose(std::vector<std::string> passes, size_t chosen,
                        const QString& description) {
  PipelineOptions options = options_;
  options.passes = std::move(passes);
  if (options.passes == defaultOrder()) options.passes.reset();
  nextChosen_ = chosen;
  emit optionsChosen(options, description);
}

}  // namespace irscope
