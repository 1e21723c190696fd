#include "app/workbench/stage_area.h"

#include <QAction>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QTabBar>

#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/graph/graph_view.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"
#include "views/timeline/rewrite_bar.h"

namespace irscope {
namespace {

constexpr int kGraphsTab = 0;

/// The stage that `snapshot` is compared with, marked with what it is about to lose.
SnapshotPtr snapshotOfBase(const Snapshot& snapshot, const Progress& progress) {
  const Changes& changes = *snapshot.changes;
  const Place& place = changes.base;
  Snapshot base = place.rewrites
                      ? *takeSnapshotWithin(place.timeline, place.stage, *place.rewrites, progress)
                      : *takeSnapshot(place.timeline, place.stage, {.enabled = false}, progress);
  return markedAsSideOf(std::move(base), changes.diff, true);
}

QString captionOf(const Place& place) {
  const QString name = shortStageName(place.timeline->headers()[place.stage].name);
  if (!place.rewrites) return qcat(place.stage, "  ") + name;
  return name + qcat(", after ", counted(static_cast<int64_t>(*place.rewrites), "rewrite"));
}

/// Keys belong to the main views; twice over, Qt would call them ambiguous.
void dropShortcuts(QList<QAction*> actions) {
  while (!actions.isEmpty()) {
    QAction* action = actions.takeLast();
    if (action->shortcutContext() == Qt::WindowShortcut)
      action->setShortcuts(QList<QKeySequence>());
    if (action->menu()) actions += action->menu()->actions();
  }
}

}  // namespace

StageArea::StageArea(Selection& selection, Jobs& jobs)
    : graph(new GraphView(selection, jobs)),
      text(new TextView(selection, jobs)),
      rewriteBar(new RewriteBar(selection)),
      selection_(selection),
      jobs_(jobs),
      fault_(new Banner(false)),
      baseCaption_(new ElidedLabel(Tone::Normal)),
      caption_(new ElidedLabel(Tone::Normal)),
      form_(new QTabBar),
      splitter_(new QSplitter),
      loadingBase_(jobs, "Computing the other stage"),
      carrying_(jobs, "Following the selection") {
  QVBoxLayout* column = stackIn(this);
  column->addWidget(fault_);
  column->addWidget(rewriteBar);
  QHBoxLayout* row = addHeader(column);
  captions_ = row->parentWidget();
  captions_->hide();
  row->setContentsMargins(10, 0, 10, 0);
  row->addWidget(baseCaption_, 1);
  row->addWidget(form_);
  row->addWidget(caption_, 1);
  caption_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  for (QLabel* label : {baseCaption_, caption_}) {
    label->setFont(uiFont(13, QFont::Medium));
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  }
  form_->setAccessibleName("Side by side");
  form_->addTab("Graphs");
  form_->addTab("Text");
  form_->setDrawBase(false);
  form_->setFocusPolicy(Qt::TabFocus);

  splitter_->setHandleWidth(1);
  splitter_->setChildrenCollapsible(false);
  splitter_->addWidget(graph);
  splitter_->addWidget(text);
  splitter_->setSizes({5600, 4400});  // Above any minimum size: only the proportions count.
  column->addWidget(splitter_, 1);

  connect(form_, &QTabBar::currentChanged, this, &StageArea::arrange);
  connect(&selection_, &Selection::stageShown, this, &StageArea::showFault);
  connect(&selection_, &Selection::stageShown, this, &StageArea::showBase);
  connect(&selection_, &Selection::selected, this, [this] { carrySelection(selection_, base_); });
  connect(&base_, &Selection::selected, this, [this] { carrySelection(base_, selection_); });
  connect(&base_, &Selection::placeRequested, &selection_, &Selection::goTo);
}

StageArea::~StageArea() {
  // They refer to a member.
  delete baseGraph;
  delete baseText;
}

void StageArea::showFault() {
  const Snapshot& snapshot = *selection_.snapshot();
  const Stage& stage = *snapshot.stage;
  QString error = qstr(stage.error).trimmed();
  if (!error.isEmpty() && !error.endsWith('.')) error += '.';
  if (stage.needsPins)
    return fault_->setRequest(error, "Pin sizes…", [this] { emit pinsRequested(); });
  if (stage.halted) return fault_->setMessage(error + " This is what that pass was given.");
  if (stage.failed)
    return fault_->setMessage(error.isEmpty() ? "This pass failed."
                                              : "This pass failed: " + abridged(error, 300));
  if (const auto remark = std::ranges::find(snapshot.remarks, Remark::Level::Error, &Remark::level);
      remark != snapshot.remarks.end())
    return fault_->setMessage("The compiler reports an error here. " +
                              abridged(qstr(remark->message), 300));
  fault_->setMessage(
      stage.truncated ? "This dump is cut off. It is shown as far as it could be read." : "");
}

void StageArea::setSideBySide(bool on) {
  if (std::exchange(sideBySide_, on) == on) return;
  if (!baseGraph) makeBaseViews();
  if (on && graph->isHidden()) form_->setCurrentIndex(kGraphsTab + 1);
  arrange();
  showBase();
}

void StageArea::makeBaseViews() {
  baseGraph = new GraphView(base_, jobs_);
  baseGraph->imitate(*graph);
  baseText = new TextView(base_, jobs_);
  dropShortcuts(baseGraph->actions() + baseText->actions());
  splitter_->insertWidget(0, baseGraph);
  splitter_->insertWidget(2, baseText);
  const auto scrollTogether = [this]<typename View>(View* main, View* base) {
    connect(main, &View::viewpointMoved, base, &View::setViewpoint);
    // Where a new base opens is no move of the user's.
    connect(base, &View::viewpointMoved, main, [this, main](const Viewpoint& viewpoint) {
      if (isAligned_) main->setViewpoint(viewpoint);
    });
  };
  scrollTogether(graph, baseGraph);
  scrollTogether(text, baseText);
  connect(&jobs_, &Jobs::busyChanged, this, &StageArea::alignOnceDrawn);
}

void StageArea::arrange() {
  if (!baseGraph) return;
  const bool graphs = form_->currentIndex() == kGraphsTab;
  const bool hasBase = sideBySide_ && selection_.snapshot() && selection_.snapshot()->changes;
  captions_->setVisible(sideBySide_);
  baseGraph->setVisible(hasBase && graphs);
  baseText->setVisible(hasBase && !graphs);
  graph->setVisible(!sideBySide_ || graphs);
  text->setVisible(!sideBySide_ || !graphs);
  splitter_->setSizes({5000, 5000, 5000, 5000});
}

void StageArea::showBase() {
  loadingBase_.cancel();
  carrying_.cancel();
  const SnapshotPtr& snapshot = selection_.snapshot();
  if (!sideBySide_ || !snapshot) return;
  if (snapshot->changes.has_value() == (baseGraph->isHidden() && baseText->isHidden())) arrange();
  caption_->setText(captionOf(snapshot->place));
  baseCaption_->setText(snapshot->changes ? captionOf(snapshot->changes->base)
                                          : "Choose a stage to compare with, in the toolbar");
  if (!snapshot->changes) return;
  loadingBase_.start(
      [snapshot, node = selection_.node()](const Progress& progress) {
        SnapshotPtr base = snapshotOfBase(*snapshot, progress);
        const NodeId counterpart = follow(snapshot->place.at(node), base->place, progress);
        return std::pair(std::move(base), counterpart);
      },
      [this](const auto& result) {
        isAligned_ = false;
        base_.show(result.first, result.second);
      });
}

void StageArea::alignOnceDrawn() {
  const auto isDrawn = [](const GraphView& view, const Selection& selection) {
    const DiagramPtr& diagram = view.canvas().diagram();
    return diagram && diagram->snapshot == selection.snapshot();
  };
  if (isAligned_ || !isDrawn(*graph, selection_) || !isDrawn(*baseGraph, base_)) return;
  isAligned_ = true;
  baseGraph->setViewpoint(graph->viewpoint());
  baseText->setViewpoint(text->viewpoint());
}

void StageArea::carrySelection(const Selection& from, Selection& to) {
  if (!sideBySide_ || echoing_ || !selection_.snapshot()->changes) return;
  if (loadingBase_.isRunning() || !to.snapshot()) return showBase();
  carrying_.start([here = from.snapshot()->place.at(from.node()), there = to.snapshot()->place](
                      const Progress& progress) { return follow(here, there, progress); },
                  [this, &to](NodeId node) {
                    const QScopedValueRollback echoing(echoing_, true);
                    to.select(node);
                  });
}

}  // namespace irscope
