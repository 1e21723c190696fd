#include "views/pipeline/kept_list.h"

#include <QHeaderView>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {

KeptList::KeptList(Selection& selection)
    : selection_(selection),
      table_(new Table("Keep in fp32",
                       {{"", 0, Column::Kind::Checkable}, {"", 76, Column::Kind::Number}})) {
  QVBoxLayout* column = stackIn(this);
  addHeader(column, "Keep in fp32")->addStretch(1);
  column->addWidget(table_);
  table_->header()->hide();
  connect(table_, &Table::rowToggled, this, &KeptList::toggle);
  connect(&selection_, &Selection::changed, this, &KeptList::listEntries);
}

void KeptList::setTimeline(TimelinePtr timeline) {
  timeline_ = std::move(timeline);
  listEntries();
}

void KeptList::listEntries() {
  const SnapshotPtr& snapshot = selection_.snapshot();
  if (!timeline_ || timeline_->options().precision == DType::F32 || !snapshot) return;
  const std::set<std::string>& kept = timeline_->options().keptInF32;
  const bool isGraph = snapshot->header().level == Level::Graph;
  const auto& kinds =
      (isGraph ? snapshot->stage : timeline_->stage(0, Progress::none()))->counts.byOp;
  const Node* selected = isGraph ? snapshot->module().find(selection_.node()) : nullptr;

  entries_.clear();
  if (selected && selected->isOp()) entries_.push_back({selected->name, "selected"});
  for (const std::string& name : kept)
    if (!kinds.contains(name) && !(selected && selected->name == name)) entries_.push_back({name});
  for (const auto& [kind, count] : kinds)
    if (kind != "Cast") entries_.push_back({kind, qstr(counted(count, "op"))});

  table_->replaceRows(entries_.size(), [entries = entries_, kept](size_t row) -> std::vector<Cell> {
    return {{.text = qstr(entries[row].name), .checked = kept.contains(entries[row].name)},
            {entries[row].what, Tone::Muted}};
  });
}

void KeptList::toggle(size_t row) {
  const std::string& name = entries_[row].name;
  PipelineOptions options = timeline_->options();
  const bool keeps = options.keptInF32.erase(name) == 0;
  if (keeps) options.keptInF32.insert(name);
  emit optionsChosen(options, keeps ? qcat("Keep ", name, " in fp32") : qcat("Lower ", name));
}

}  // namespace irscope
