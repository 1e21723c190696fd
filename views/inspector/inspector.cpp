#include "views/inspector/inspector.h"

#include <QEvent>
#include <QScrollBar>
#include <QTextBrowser>

#include "views/common/selection.h"
#include "views/common/widgets.h"
#include "views/inspector/pages.h"

namespace irscope {

Inspector::Inspector(Selection& selection, Jobs& jobs)
    : selection_(selection), browser_(new QTextBrowser), job_(jobs, "Inspecting") {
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
        if (node == NodeId::None) return stagePage(*snapshot).html();
        if (gathering) return gatheringPage(*snapshot, gathering->title, gathering->ops).html();
        return nodePage(*snapshot, node, report.get(), progress).html();
      },
      [this, place = snapshot->place.at(node)](const QString& html) {
        const int scrolled = place.node == shown_.node ? browser_->verticalScrollBar()->value() : 0;
        shown_ = place;
        html_ = html;
        render();
        browser_->verticalScrollBar()->setValue(scrolled);
      });
}

void Inspector::render() {
  browser_->document()->setDefaultStyleSheet(Page::styleSheet());
  browser_->setHtml(html_);
}

void Inspector::followLink(const QUrl& link) {
  const LinkTarget target = targetOf(link);
  if (!target.stage) return selection_.goTo(shown_.at(target.node));
  if (target.keepsSelection) return emit stageChosen(*target.stage);
  selection_.goTo({shown_.timeline, *target.stage, nullptr, target.node, target.rewrites});
}

void Inspector::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) render();
  QWidget::changeEvent(event);
}

}  // namespace irscope
