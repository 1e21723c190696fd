#include "views/memory/memory_view.h"

#include <QLocale>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/memory/memory_chart.h"

namespace irscope {
namespace {

QString summaryOf(const MemoryReport& report) {
  const auto exactly = [](int64_t bytes) {
    return QLocale(QLocale::English).toString(static_cast<qlonglong>(bytes)) + " bytes";
  };
  QString text = qcat(counted(std::ssize(report.buffers), "buffer"),
                      report.explicitAllocation ? "" : ", one for each result", ": ") +
                 exactly(report.totalBytes) + " without reuse, " + exactly(report.peakLiveBytes) +
                 " live at the peak, " + qcat(byteSize(report.plannedBytes), " in one arena.");
  if (!report.unsized.empty())
    text += qcat(' ', report.unsized.size(), " more have no static size and are left out.");
  return text;
}

}  // namespace

MemoryView::MemoryView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      summary_(new ElidedLabel(Tone::Normal)),
      chart_(new MemoryChart),
      job_(jobs, "Tracing buffers",
           [this](const QString& message) { chart_->setMessage(message); }) {
  QVBoxLayout* column = stackIn(this);
  addHeader(column)->addWidget(summary_, 1);
  column->addWidget(chart_, 1);
  summary_->setObjectName("memory summary");
  connect(&selection_, &Selection::changed, this, &MemoryView::refresh);
  connect(chart_, &MemoryChart::nodePicked, &selection_, &Selection::select);
}

void MemoryView::showEvent(QShowEvent*) { refresh(); }

void MemoryView::refresh() {
  if (!isVisible() || !selection_.snapshot()) return;
  const ModulePtr& module = selection_.snapshot()->place.module;
  if (std::exchange(module_, module) == module) return chart_->setSelected(selection_.node());

  job_.cancel();
  summary_->clear();
  chart_->setMessage(hasTypes(*module) ? "" : "Sizes are known from infer-shapes on.");
  if (!hasTypes(*module)) return;
  job_.start(
      [module](const Progress&) {
        return std::make_shared<const MemoryReport>(analyzeMemory(*module));
      },
      [this](const std::shared_ptr<const MemoryReport>& report) {
        summary_->setText(summaryOf(*report));
        if (report->buffers.empty() || report->steps.empty())
          return chart_->setMessage("No buffer of this stage has a static size.");
        chart_->setReport(module_, report);
        chart_->setSelected(selection_.node());
      });
}

}  // namespace irscope
