#include "views/memory/memory_view.h"

#include <QComboBox>
#include <QLocale>

#include <algorithm>

#include "views/common/panels.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/memory/memory_chart.h"

namespace irscope {
namespace {

constexpr int kPlanned = 0;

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

struct MemoryView::Analysis {
  ModulePtr module;
  std::shared_ptr<const MemoryReport> report;
  /// Why there is no report.
  QString excuse;
  bool needsPins = false;
};

MemoryView::MemoryView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      summary_(new ElidedLabel(Tone::Normal)),
      source_(comboBox("Buffers of", 14)),
      request_(new Banner(false)),
      chart_(new MemoryChart),
      analyzing_(jobs, "Tracing buffers",
                 [this](const QString& message) {
                   charted_ = {};
                   chart_->setMessage(message);
                 }),
      following_(jobs, "Following the selection") {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->addWidget(summary_, 1);
  header->addWidget(source_);
  column->addWidget(request_);
  column->addWidget(chart_, 1);
  summary_->setObjectName("memory summary");
  source_->addItems({"the compiled model", "the stage on show"});
  source_->setToolTip(
      "The buffers that plan-memory lays out, or one for each result of this stage");
  connect(&selection_, &Selection::changed, this, &MemoryView::refresh);
  connect(source_, &QComboBox::currentIndexChanged, this, &MemoryView::refresh);
  connect(chart_, &MemoryChart::nodePicked, this, &MemoryView::pick);
}

void MemoryView::showEvent(QShowEvent*) { refresh(); }

void MemoryView::refresh() {
  if (!isVisible() || !selection_.snapshot()) return;
  Place wanted = selection_.snapshot()->place;
  const std::optional<size_t> planning = wanted.timeline->firstStageOf(Phase::PlanMemory);
  source_->setVisible(planning.has_value());
  if (planning && source_->currentIndex() == kPlanned) wanted = {wanted.timeline, *planning};
  if (wanted.timeline == charted_.timeline && wanted.stage == charted_.stage &&
      wanted.rewrites == charted_.rewrites)
    return markSelection();

  charted_ = {.timeline = wanted.timeline, .stage = wanted.stage, .rewrites = wanted.rewrites};
  following_.cancel();
  summary_->clear();
  request_->setMessage({});
  chart_->setMessage("Tracing buffers…");
  analyzing_.start(
      [wanted](const Progress& progress) -> Analysis {
        const StagePtr stage = wanted.timeline->stage(wanted.stage, progress);
        if (stage->halted) return {.excuse = qstr(stage->error), .needsPins = stage->needsPins};
        const ModulePtr module = wanted.module ? wanted.module : stage->module;
        if (wanted.timeline->headers()[wanted.stage].level > Level::Loops)
          return {.excuse = "This stage has addresses, not buffers."};
        if (!hasTypes(*module)) return {.excuse = "Sizes are known from infer-shapes on."};
        return {module, std::make_shared<const MemoryReport>(analyzeMemory(*module))};
      },
      [this](const Analysis& analysis) { showAnalysis(analysis); });
}

void MemoryView::showAnalysis(const Analysis& analysis) {
  if (analysis.needsPins) {
    request_->setRequest(analysis.excuse, "Pin sizes…", [this] { emit pinsRequested(); });
    return chart_->setMessage("Memory is planned once the sizes are known.");
  }
  if (!analysis.report) return chart_->setMessage(analysis.excuse);
  summary_->setText(summaryOf(*analysis.report));
  if (analysis.report->buffers.empty() || analysis.report->steps.empty())
    return chart_->setMessage("No buffer of this stage has a static size.");
  charted_.module = analysis.module;
  chart_->setReport(analysis.module, analysis.report);
  markSelection();
}

void MemoryView::markSelection() {
  if (!charted_.module) return;
  following_.start([from = selection_.snapshot()->place.at(selection_.node()),
                    to = charted_](const Progress& progress) { return follow(from, to, progress); },
                   [this](NodeId node) { chart_->setSelected(node); });
}

void MemoryView::pick(NodeId node) {
  following_.start(
      [from = charted_.at(node), to = selection_.snapshot()->place](const Progress& progress) {
        // What the stage on show does not have, such as a reorder, is shown where it is.
        const NodeId there = follow(from, to, progress);
        return there == NodeId::None ? from : to.at(there);
      },
      [this](const Place& place) { selection_.goTo(place); });
}

namespace {

QWidget* makeMemoryView(const PanelContext& context) {
  auto* view = new MemoryView(context.selection, context.jobs);
  QObject::connect(view, &MemoryView::pinsRequested, view, context.askToPin);
  return view;
}

const PanelRegistration kMemoryPanel{{"Memory", "Tensors", makeMemoryView}};

}  // namespace
}  // namespace irscope
