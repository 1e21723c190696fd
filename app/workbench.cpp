#include "app/workbench.h"

#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>

#include <algorithm>

#include "app/document.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/graph_view.h"
#include "views/inspector/inspector.h"
#include "views/memory/memory_view.h"
#include "views/partitions/partitions_view.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"

namespace irscope {
namespace {

struct Pane {
  QWidget* widget;
  int percent;
};

QSplitter* split(Qt::Orientation orientation, std::initializer_list<Pane> panes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  QList<int> sizes;
  for (const Pane& pane : panes) {
    splitter->addWidget(pane.widget);
    sizes << pane.percent * 100;  // Above any minimum size, so that only the proportions count.
  }
  splitter->setSizes(sizes);
  return splitter;
}

QString faultOf(const Snapshot& snapshot) {
  const Stage& stage = *snapshot.stage;
  if (stage.failed && snapshot.timeline().isModel())
    return qcat("This pass failed, so this is the graph that it was given. ", stage.error);
  if (stage.failed) return qcat("This pass failed. ", stage.error);
  return stage.truncated ? "This dump is cut off. It is shown as far as it could be read." : "";
}

QString withCount(const char* title, size_t count) {
  return count == 0 ? QString(title) : qcat(title, " (", count, ')');
}

}  // namespace

Workbench::Workbench(Document& document, Selection& selection, Jobs& jobs)
    : passes(new PassList(jobs)),
      graph(new GraphView(selection, jobs)),
      text(new TextView(selection, jobs)),
      inspector(new Inspector(selection, jobs)),
      panels(new QTabWidget),
      findings(new FindingsView(selection)),
      fixes(new FixesView),
      partitions(new PartitionsView(selection, jobs)),
      tensors(new TensorsView(selection, jobs)),
      memory(new MemoryView(selection, jobs)),
      stageFault_(new Banner(false)) {
  layOutViews();
  connectTo(document);
  connect(&selection, &Selection::stageShown, this,
          [this, &selection] { stageFault_->setMessage(faultOf(*selection.snapshot())); });
  connect(panels, &QTabWidget::currentChanged, this,
          [this] { makeRoomFor(panels->currentWidget()); });
}

void Workbench::layOutViews() {
  panels->addTab(findings, "Findings");
  panels->addTab(fixes, "Fixes");
  panels->addTab(partitions, "Partitions");
  panels->addTab(tensors, "Tensors");
  panels->addTab(memory, "Memory");
  panels->tabBar()->setFocusPolicy(Qt::TabFocus);

  auto* stage = new QWidget;
  QVBoxLayout* column = stackIn(stage);
  column->addWidget(stageFault_);
  column->addWidget(split(Qt::Horizontal, {{graph, 42}, {text, 36}, {inspector, 22}}), 1);
  rows_ = split(Qt::Vertical, {{stage, 73}, {panels, 27}});
  stackIn(this)->addWidget(split(Qt::Horizontal, {{passes, 17}, {rows_, 83}}));
}

void Workbench::connectTo(Document& document) {
  connect(&document, &Document::opened, this, [this] {
    graph->forgetPlace();
    text->area().forgetPlace();
  });
  connect(&document, &Document::timelineChanged, this, [this, &document] {
    passes->setTimeline(document.timeline());
    tensors->setTimeline(document.timeline());
  });
  connect(&document, &Document::stageRequested, passes, &PassList::setCurrentStage);
  connect(&document, &Document::reportChanged, this, [this](const ReportPtr& report) {
    graph->setReport(report);
    inspector->setReport(report);
    findings->setReport(report);
    partitions->setReport(report);
    panels->setTabText(panels->indexOf(findings),
                       withCount("Findings", report ? report->findings.size() : 0));
  });
  connect(&document, &Document::offersChanged, this, [this](const Offers& offers) {
    findings->setOffers(offers);
    fixes->setOffers(offers);
    panels->setTabText(panels->indexOf(fixes), withCount("Fixes", offers.fixes.size()));
  });
  connect(&document.history(), &QUndoStack::undoTextChanged, fixes, &FixesView::setLastChange);

  connect(passes, &PassList::stageChosen, &document, &Document::showStage);
  connect(passes, &PassList::passToggled, &document, &Document::togglePass);
  connect(findings, &FindingsView::fixChosen, &document, &Document::applyFix);
  connect(fixes, &FixesView::fixChosen, &document, &Document::applyFix);
  connect(fixes, &FixesView::undoRequested, &document.history(), &QUndoStack::undo);
  connect(partitions, &PartitionsView::targetChosen, &document, &Document::setTarget);
}

void Workbench::showPanel(QWidget* panel) {
  panels->show();
  panels->setCurrentWidget(panel);
  makeRoomFor(panel);
}

/// Tables and pictures need more height than sentences. It never takes room away.
void Workbench::makeRoomFor(const QWidget* panel) {
  const int wanted = rows_->height() * 42 / 100;
  if (panel != findings && panels->height() < wanted)
    rows_->setSizes({rows_->height() - wanted, wanted});
}

}  // namespace irscope
