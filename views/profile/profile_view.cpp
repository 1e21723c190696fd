#include "views/profile/profile_view.h"

#include <QComboBox>
#include <QPushButton>
#include <QThread>
#include <QToolButton>

#include <algorithm>

#include "core/platform/files.h"
#include "core/support/error.h"
#include "views/common/actions.h"
#include "views/common/file_dialogs.h"
#include "views/common/icons.h"
#include "views/common/overlay_switch.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {

namespace {

constexpr auto kNumber = Column::Kind::Number;

/// Blank where there is nothing to count.
Cell amountCell(double amount, const std::string& text) {
  return {.text = amount > 0 ? qstr(text) : QString(), .number = amount};
}

std::vector<Cell> rowOf(size_t index, const KernelProfile& kernel, double total, double longest) {
  const double time = kernel.milliseconds;
  return {{.text = qcat(index + 1), .tone = Tone::Muted, .number = index},
          {qstr(kernel.label), kernel.nodes.empty() ? Tone::Muted : Tone::Normal},
          {qstr(kernel.ops), Tone::Muted},
          {qstr(kernel.implementation), Tone::Muted},
          {.text = timeText(time), .number = time},
          {.text = qstr(percent(total > 0 ? time / total : 0)),
           .number = time,
           .bar = longest > 0 ? time / longest : 0},
          amountCell(kernel.macs, metric(kernel.macs)),
          amountCell(kernel.gigaflops(), fixed(kernel.gigaflops(), 1)),
          amountCell(kernel.bytes, byteSize(kernel.bytes))};
}

OverlayPtr overlayOf(const RunProfile& profile, const TimelinePtr& timeline) {
  auto overlay = std::make_shared<Overlay>(Overlay{
      .title = "Kernel time", .place = {timeline, timeline->lastGraphStage()}, .format = timeText});
  for (const KernelProfile& kernel : profile.kernels) {
    for (const NodeId node : kernel.nodes) overlay->values[node] += kernel.milliseconds;
  }
  return overlay;
}

}  // namespace

ProfileView::ProfileView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      threads_(comboBox("Threads", 8)),
      summary_(new ElidedLabel(Tone::Normal)),
      colouring_(new OverlaySwitch(selection)),
      save_(toolButton(Glyph::Export, "Save a trace for Perfetto", [this] { saveTrace(); })),
      kernels_(new Table(
          "Kernels",
          {{"#", 48, kNumber, "The order of execution"},
           {"Kernel"},
           {"Ops", 190},
           {"Implementation", 170},
           {"Time", 80, kNumber, "The median over the runs"},
           {"Share", 110, kNumber},
           {"MACs", 76, kNumber, "Multiply-accumulates of convolutions and matrix products"},
           {"GFLOP/s", 76, kNumber, "Achieved; a multiply-accumulate counts as two"},
           {"Bytes", 88, kNumber, "Of its operands and results"}})),
      measuring_(jobs, "Profiling", [this](const QString& message) { reset(message); }),
      saving_(jobs, "Saving the trace") {
  const int cores = std::max(QThread::idealThreadCount(), 1);
  for (int count = 1; count < 2 * cores; count *= 2) {
    threads_->addItem(qstr(counted(std::min(count, cores), "thread")), std::min(count, cores));
  }
  threads_->setCurrentIndex(threads_->count() - 1);
  summary_->setObjectName("profile summary");
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->addWidget(threads_);
  header->addWidget(pushButton("Measure", false, [this] { run(); }));
  header->addSpacing(4);
  header->addWidget(summary_, 1);
  header->addWidget(colouring_);
  header->addWidget(save_);
  column->addWidget(kernels_, 1);

  addViewAction(*this, "profile.run", "Profile", {Qt::SHIFT | Qt::Key_F5}, [this] { run(); });
  connect(&selection_, &Selection::changed, this, &ProfileView::followSelection);
  connect(kernels_, &Table::rowChosen, this, &ProfileView::chooseKernel);
}

void ProfileView::setTimeline(TimelinePtr timeline) {
  timeline_ = std::move(timeline);
  setEnabled(timeline_->can(Can::Profile));
  reset(timeline_->can(Can::Profile)
            ? "Measure (Shift+F5) compiles the model for this CPU, and times each kernel."
        : timeline_->can(Can::Run)
            ? "The profile is of irscope's own kernels. Choose that toolchain to time them."
            : "A log holds no weights, so it cannot run. Open the model to time its kernels.");
}

void ProfileView::reset(const QString& message) {
  measuring_.cancel();
  measurement_.reset();
  kernels_->clearRows();
  kernels_->setPlaceholder(message);
  summary_->clear();
  colouring_->setOverlay(nullptr);
  save_->setEnabled(false);
}

void ProfileView::run() {
  if (!timeline_ || !timeline_->can(Can::Profile)) return;
  emit started();
  reset("Measuring…");
  RunRequest request{
      .timeline = timeline_, .settings = settings_, .repeats = 0, .timesKernels = true};
  request.settings.threads = threads_->currentData().toInt();
  measuring_.start(
      [request](const Progress& progress) {
        return std::make_shared<const RunReport>(runModel(request, progress));
      },
      [this](const std::shared_ptr<const RunReport>& measurement) {
        showMeasurement(measurement);
      });
}

void ProfileView::showMeasurement(std::shared_ptr<const RunReport> measurement) {
  measurement_ = std::move(measurement);
  const RunReport& report = *measurement_;
  const RunProfile& profile = report.profile;
  const double total = profile.milliseconds();
  const KernelProfile whole{.milliseconds = total, .macs = profile.macs()};
  std::string text = cat(" in ", counted(std::ssize(profile.kernels), "kernel"));
  if (whole.macs > 0)
    text += cat(", ", irscope::metric(whole.macs), " MACs at ", fixed(whole.gigaflops(), 1),
                " GFLOP/s");
  text += cat(". Medians of ", counted(report.repeats, "run"), '.');
  if (!report.assumedDims.empty()) text += cat(" Assumed ", describeDims(report.assumedDims), '.');
  if (!report.delegated.empty())
    text += cat(" Delegated to ONNX Runtime: ", join(report.delegated, ", "), '.');
  summary_->setText(timeText(total) + qstr(text));

  double longest = 0;
  for (const KernelProfile& kernel : profile.kernels)
    longest = std::max(longest, kernel.milliseconds);
  kernels_->setPlaceholder("The model runs no kernel.");
  kernels_->setRows(profile.kernels.size(), [shown = measurement_, total, longest](size_t row) {
    return rowOf(row, shown->profile.kernels[row], total, longest);
  });
  colouring_->setOverlay(overlayOf(profile, timeline_));
  save_->setEnabled(true);
  followSelection();
}

void ProfileView::showEvent(QShowEvent*) { followSelection(); }

void ProfileView::followSelection() {
  const SnapshotPtr& snapshot = selection_.snapshot();
  if (!measurement_ || !snapshot || !isVisible() || snapshot->module().isDump()) return;
  const auto isSelected = [&](NodeId node) {
    const Module& module = snapshot->module();
    return node == selection_.node() ||
           (module.find(node) && module.parent(node) == selection_.node());
  };
  const auto holdsSelection = [&](const KernelProfile& kernel) {
    return std::ranges::any_of(kernel.nodes, isSelected);
  };
  const std::vector<KernelProfile>& kernels = measurement_->profile.kernels;
  const auto chosen = kernels_->chosenRow();
  if (chosen && holdsSelection(kernels[*chosen])) return;
  const auto found = std::ranges::find_if(kernels, holdsSelection);
  if (found != kernels.end()) kernels_->setChosenRow(found - kernels.begin());
}

/// In the stage on show, if that has the kernel's first op.
void ProfileView::chooseKernel(size_t row) {
  const std::vector<NodeId>& nodes = measurement_->profile.kernels[row].nodes;
  if (nodes.empty()) return;
  const Module& shown = selection_.snapshot()->module();
  if (!shown.isDump() && shown.find(nodes[0])) return selection_.select(nodes[0]);
  selection_.goTo({.timeline = timeline_, .stage = timeline_->lastGraphStage(), .node = nodes[0]});
}

void ProfileView::saveTrace() {
  askWhereToSave(this, {"Save a trace for Perfetto", "*.json", "trace.json"},
                 [this, shown = measurement_](const QString& chosen) {
                   const std::string path = chosen.toStdString();
                   saving_.start(
                       [=](const Progress&) {
                         writeFileAtomically(path, traceOf(shown->profile));
                         return true;
                       },
                       [](bool) {});
                 });
}

}  // namespace irscope
