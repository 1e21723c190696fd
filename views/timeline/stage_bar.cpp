#include "views/timeline/stage_bar.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QToolButton>

#include <algorithm>

#include "views/common/marks.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/timeline/pass_list.h"

namespace irscope {
namespace {

/// The chooser's first rows; the stages follow.
enum BaseRow : int { PreviousRow, NothingRow, FirstStageRow };

std::vector<NodeId> nodesMarked(const StageDiff& diff, Mark mark) {
  if (mark != Mark::Changed) return mark == Mark::Added ? diff.added : diff.removed;
  std::vector<NodeId> nodes;
  std::ranges::transform(diff.changed, std::back_inserter(nodes), &StageDiff::Change::after);
  return nodes;
}

QString summaryOf(const Snapshot& snapshot) {
  const StageHeader& header = snapshot.header();
  const Timeline& timeline = snapshot.timeline();
  QString summary = abridged(qstr(header.summary), 400);
  if (header.skipped) return "Switched off.";
  if (header.dump && !header.dump->function.empty() && header.pass() == header.name)
    return qcat("on ", header.dump->function);
  if (snapshot.place.stage == timeline.placedStage() && header.name == "infer-shapes")
    return "The model as it was written, with its shapes worked out.";
  if (!timeline.can(Can::StableIds) || snapshot.stage->changed || snapshot.stage->failed)
    return summary;
  return "Changed nothing. " + summary;
}

}  // namespace

StageBar::StageBar(Selection& selection)
    : selection_(selection),
      name_(new ElidedLabel(Tone::Normal)),
      summary_(new ElidedLabel),
      against_(plainLabel({}, Tone::Muted)),
      base_(comboBox("Compare with", 11)) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(4, 0, 2, 0);
  row->setSpacing(4);
  name_->setFont(uiFont(15, QFont::Medium));
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  row->addWidget(name_);
  row->addSpacing(6);
  row->addWidget(summary_, 1);
  for (size_t index = 0; index < kMarks.size(); ++index) {
    QToolButton* button = counts_.at(index) = new QToolButton;
    const Mark mark = kMarks.at(index);
    button->setToolTip(mark == Mark::Removed ? "Go to the first one, in the stage that still has it"
                                             : "Go to the next one");
    button->setFocusPolicy(Qt::TabFocus);
    button->hide();
    setTone(*button, toneOf(mark));
    connect(button, &QToolButton::clicked, this, [this, mark] { goToNext(mark); });
    row->addWidget(button);
  }
  row->addWidget(against_);
  row->addWidget(base_);
  base_->view()->setMinimumWidth(300);

  connect(&selection_, &Selection::stageShown, this, &StageBar::showStage);
  connect(base_, &QComboBox::activated, this, [this](int index) {
    DiffBase base{.enabled = index != NothingRow, .sideBySide = sideBySide_};
    if (index >= FirstStageRow) base.stage = index - FirstStageRow;
    emit baseChosen(base);
  });
}

void StageBar::setTimeline(const Timeline& timeline) {
  QStringList rows{"previous stage", "nothing"};
  for (size_t stage = 0; stage < timeline.size(); ++stage)
    rows << qcat(stage, "  ") + shortStageName(timeline.headers()[stage].name);
  base_->clear();
  base_->addItems(rows);
  base_->setVisible(timeline.size() > 1);
  against_->setVisible(timeline.size() > 1);
}

void StageBar::setBase(const DiffBase& base) {
  const int automatic = base.enabled ? PreviousRow : NothingRow;
  base_->setCurrentIndex(base.stage ? FirstStageRow + static_cast<int>(*base.stage) : automatic);
  sideBySide_ = base.sideBySide;
}

void StageBar::showStage() {
  const Snapshot& snapshot = *selection_.snapshot();
  const StageHeader& header = snapshot.header();
  name_->setText(shortPassName(header));
  summary_->setText(summaryOf(snapshot));

  const std::optional<Changes>& changes = snapshot.changes;
  for (size_t index = 0; index < kMarks.size(); ++index) {
    const size_t count = changes ? nodesMarked(changes->diff, kMarks.at(index)).size() : 0;
    counts_.at(index)->setText(signOf(kMarks.at(index)) +
                               qcat(count, ' ', nameOf(kMarks.at(index))));
    counts_.at(index)->setVisible(count > 0);
  }
  const bool inferred = changes && changes->diff.inferred;
  against_->setText(
      qcat(changes && changes->diff.empty() && snapshot.stage->changed ? "No op differs.  " : "",
           inferred ? "Compare (inferred) with" : "Compare with"));
  // Within a pass, the base is always the moment before.
  base_->setEnabled(!snapshot.place.rewrites);
  if (snapshot.place.rewrites) against_->setText(changes ? "by this rewrite " : "");
  against_->setToolTip(inferred ? "A log does not record its rewrites: ops are matched by structure"
                                : "");
}

void StageBar::goToNext(Mark mark) {
  const Changes& changes = *selection_.snapshot()->changes;
  const std::vector<NodeId> nodes = nodesMarked(changes.diff, mark);
  if (mark == Mark::Removed) return selection_.goTo(changes.base.at(nodes.front()));
  auto next = std::ranges::find(nodes, selection_.node());
  if (next != nodes.end()) ++next;
  selection_.select(next == nodes.end() ? nodes.front() : *next);
}

}  // namespace irscope
