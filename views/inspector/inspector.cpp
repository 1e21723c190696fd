#include "views/inspector/inspector.h"

#include <QEvent>
#include <QScrollBar>
#include <QTextBrowser>

#include "views/common/selection.h"
#include "views/common/widgets.h"
#include "views/inspector/log_sections.h"
#include "views/inspector/pages.h"
#include "views/inspector/source_window.h"

namespace irscope {

Inspector::Inspector(Selection& selection, Jobs& jobs)
    : selection_(selection),
      browser_(new QTextBrowser),
      job_(jobs, "Inspecting"),
      reading_(jobs, "Reading the source"),
      history_(jobs, "Following the op", [this] { render(); }) {
  stackIn(this)->addWidget(browser_);
  browser_->setAccessibleName("Inspector");
  browser_->setOpenLinks(false);
  browser_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  browser_->document()->setDocumentMargin(10);
  connect(browser_, &QTextBrowser::anchorClicked, this, &Inspector::followLink);
  connect(&selection_, &Selection::changed, this, &Inspector::describe);
}

void Inspector::setReport(ReportPtr report) {
  report_ = std::move(report);
  if (selection_.node() != NodeId::None) describe();
}

void Inspector::describe() {
  const SnapshotPtr snapshot = selection_.snapshot();
  const NodeId node = selection_.node();
  const bool fits = report_ && report_->place.timeline == snapshot->place.timeline;
  job_.start(
      [snapshot, node, gathering = selection_.gathering(),
       report = fits ? report_ : nullptr](const Progress& progress) {
        if (node == NodeId::None) return stagePage(*snapshot);
        if (gathering) return gatheringPage(*snapshot, gathering->title, gathering->ops);
        return nodePage(*snapshot, node, report.get(), progress);
      },
      [this, place = snapshot->place.at(node)](const Page& page) {
        const bool isSame = place.node == shown_.node && place.module == shown_.module;
        if (place.node != shown_.node) browser_->verticalScrollBar()->setValue(0);
        shown_ = place;
        page_ = page;
        if (!isSame) followThroughLog();
        render();
      });
}

void Inspector::followThroughLog() {
  const Node* node = shown_.module->find(shown_.node);
  hasHistory_ = node && node->isOp() && shown_.module->isDump() && shown_.timeline->size() > 1 &&
                !selection_.gathering();
  history_.clear();
  if (hasHistory_)
    history_.start([op = shown_](const auto& tell, const Progress& progress) {
      historyOf(op, progress, tell);
    });
}

void Inspector::render() {
  const int scrolled = browser_->verticalScrollBar()->value();
  browser_->document()->setDefaultStyleSheet(Page::styleSheet());
  browser_->setHtml(page_.html(
      hasHistory_ ? historyPage(shown_, {history_.items()}, history_.isComplete()) : Page()));
  browser_->verticalScrollBar()->setValue(scrolled);
}

void Inspector::openSource() {
  constexpr uint32_t kLinesEachWay = 2000;
  const SourceLine source =
      besideLog(*shown_.module->node(shown_.node).authorship->source(), shown_.timeline->paths());
  reading_.start([source](const Progress&) { return codeAround(source, kLinesEachWay); },
                 [this, source](const CodeExcerpt& code) { showSource(this, source, code); });
}

void Inspector::followLink(const QUrl& link) {
  const LinkTarget target = targetOf(link);
  if (target.opensSource) return openSource();
  if (!target.stage) return selection_.goTo(shown_.at(target.node));
  if (target.keepsSelection) return emit stageChosen(*target.stage);
  selection_.goTo({shown_.timeline, *target.stage, nullptr, target.node, target.rewrites});
}

void Inspector::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) render();
  QWidget::changeEvent(event);
}

}  // namespace irscope
