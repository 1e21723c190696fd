#include "views/timeline/compilations_view.h"

#include <QFileInfo>
#include <QSplitter>

#include <algorithm>

#include "core/compiler/analysis/structural_diff.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_cells.h"

namespace irscope {
namespace {

QString fileNameOf(const Timeline& timeline) {
  return timeline.paths().empty() ? "Pasted text" : QFileInfo(qstr(timeline.paths()[0])).fileName();
}

NodeId firstMarkedIn(const Snapshot& snapshot) {
  for (const Node* node : snapshot.module().allNodes())
    if (snapshot.markOf(node->id) != Mark::None) return node->id;
  return NodeId::None;
}

/// A side that did not run a row's pass stands where it last was.
std::array<size_t, 2> stagesAt(const Alignment& alignment, size_t index) {
  std::array<size_t, 2> stages{};
  for (const Alignment::Row& row : std::span(alignment.rows).first(index + 1))
    stages = {row.a.value_or(stages[0]), row.b.value_or(stages[1])};
  return stages;
}

}  // namespace

CompilationsView::CompilationsView(TimelinePtr a, TimelinePtr b, Alignment alignment, Jobs& jobs,
                                   QWidget* parent)
    : QWidget(parent, Qt::Dialog),
      alignment_(std::move(alignment)),
      table_(new Table(
          "Aligned passes",
          {{"Left", 48, Column::Kind::Number}, {"Right", 48, Column::Kind::Number}, {"Pass"}})),
      loading_(jobs, "Comparing two stages"),
      comparing_(jobs, "Comparing the later stages") {
  setAttribute(Qt::WA_DeleteOnClose);
  setAccessibleName("Two compilations");
  setWindowTitle(fileNameOf(*a) + " and " + fileNameOf(*b));
  QLabel* verdict = paragraph(qstr(describe(alignment_, *a, *b)));
  verdict->setFont(uiFont(14, QFont::Medium));
  verdict->setContentsMargins(12, 10, 12, 10);
  auto* splitter = new QSplitter;
  splitter->setHandleWidth(1);
  splitter->addWidget(table_);
  sides_[0].timeline = std::move(a);
  sides_[1].timeline = std::move(b);
  for (Side& side : sides_) {
    auto* pane = new QWidget;
    QVBoxLayout* column = stackIn(pane);
    side.caption = new ElidedLabel(Tone::Normal);
    side.text = new TextView(side.selection, jobs);
    addHeader(column)->addWidget(side.caption, 1);
    column->addWidget(side.text, 1);
    splitter->addWidget(pane);
  }
  splitter->setSizes({2600, 3700, 3700});
  QVBoxLayout* column = stackIn(this);
  column->addWidget(verdict);
  column->addWidget(splitter, 1);
  resize(parent->window()->size() * 0.96);
  connect(sides_[0].text, &TextView::viewpointMoved, sides_[1].text, &TextView::setViewpoint);
  connect(sides_[1].text, &TextView::viewpointMoved, sides_[0].text, &TextView::setViewpoint);
  connect(table_, &Table::rowChosen, this, &CompilationsView::showRow);

  const Alignment::Row* first = alignment_.firstDivergence();
  const size_t start = first ? first - alignment_.rows.data() : 0;
  compared_ = first ? start + 1 : alignment_.rows.size();
  table_->keepOrder();
  table_->setRows(alignment_.rows.size(), [this](size_t index) { return cellsOf(index); });
  show();
  table_->setChosenRow(start);
  table_->scrollTo(table_->currentIndex(), QAbstractItemView::PositionAtCenter);
  showRow(start);
  if (!first) return;
  comparing_.start(
      [left = sides_[0].timeline, right = sides_[1].timeline](const Progress& progress) {
        return alignStages(*left, *right, true, progress);
      },
      [this](const Alignment& whole) {
        alignment_ = whole;
        compared_ = whole.rows.size();
        table_->refresh();
      });
}

CompilationsView::~CompilationsView() {
  // They refer to members.
  for (const Side& side : sides_) delete side.text;
}

std::vector<Cell> CompilationsView::cellsOf(size_t index) const {
  const Alignment::Row& row = alignment_.rows[index];
  const StageHeader& header =
      row.a ? sides_[0].timeline->headers()[*row.a] : sides_[1].timeline->headers()[row.b.value()];
  Cell name{.text = shortStageName(header.name),
            .tooltip = qcat(header.name, '\n', header.dump ? header.dump->function : "")};
  if (!row.a || !row.b) {
    name.badge = row.a ? "left only" : "right only";
    name.badgeTone = Tone::Accent;
  } else if (row.differs) {
    name.badge = "differs";
    name.badgeTone = Tone::Warning;
  } else if (index < compared_) {
    name.tone = Tone::Muted;
    name.badge = "same";
    name.badgeTone = Tone::Muted;
  }
  const auto number = [](std::optional<size_t> stage) {
    return Cell{stage ? qcat(*stage) : QString(), Tone::Muted};
  };
  return {number(row.a), number(row.b), name};
}

void CompilationsView::showRow(size_t index) {
  loading_.start(
      [a = sides_[0].timeline, b = sides_[1].timeline,
       stages = stagesAt(alignment_, index)](const Progress& progress) {
        const SnapshotPtr left = takeSnapshot(a, stages[0], {.enabled = false}, progress);
        const SnapshotPtr right = takeSnapshot(b, stages[1], {.enabled = false}, progress);
        const StageDiff diff = diffByStructure(left->module(), right->module(),
                                               matchNodes(left->module(), right->module()));
        return std::array{markedAsSideOf(*left, diff, true), markedAsSideOf(*right, diff, false)};
      },
      [this](const std::array<SnapshotPtr, 2>& snapshots) {
        for (size_t at = 0; at < sides_.size(); ++at) {
          Side& side = sides_.at(at);
          const SnapshotPtr& snapshot = snapshots.at(at);
          side.caption->setText(fileNameOf(*side.timeline) +
                                qcat(", stage ", snapshot->place.stage));
          const QSignalBlocker apart(side.text);
          side.selection.show(snapshot, NodeId::None);
          side.selection.select(firstMarkedIn(*snapshot));
        }
      });
}

}  // namespace irscope
