#include "views/partitions/partitions_view.h"

#include <QStackedWidget>
#include <QTabBar>

#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

constexpr auto kNumber = Column::Kind::Number;
constexpr int kTargetsTab = 3;

Cell countCell(std::integral auto count) {
  return {.text = qcat(count), .number = static_cast<double>(count)};
}

Cell shareCell(double share) { return {.text = qstr(percent(share)), .number = share}; }

Cell bytesCell(std::optional<int64_t> bytes) {
  if (!bytes) return {.text = "varies", .tone = Tone::Muted, .number = -1};
  return {.text = qstr(byteSize(*bytes)), .number = static_cast<double>(*bytes)};
}

QString summaryOf(const Report& report) {
  const Partitioning& prediction = *report.prediction;
  return qcat("Predicted for ", report.place.timeline->options().target->name, ": ",
              counted(std::ssize(prediction.partitions), "partition"), " with ",
              prediction.offloadedOps, " of ", prediction.ops, " ops (",
              percent(prediction.macsShare), " of ", prediction.shareBasis, ')');
}

std::vector<Cell> blockerRow(const Blocker& blocker) {
  return {{qstr(blocker.summary)},
          {qstr(nameOf(blocker.rule)), Tone::Muted},
          countCell(blocker.partitionsWithout),
          shareCell(blocker.macsShareWithout)};
}

std::vector<Cell> partitionRow(const Module& module, const Partition& partition, size_t index) {
  const auto& nodes = partition.nodes;
  const auto macs = static_cast<double>(partition.macs);
  return {countCell(index),
          {qcat(module.node(nodes.front()).name,
                nodes.size() > 1 ? "  …  " + module.node(nodes.back()).name : "")},
          countCell(nodes.size()),
          {.text = qstr(metric(macs)), .number = macs},
          bytesCell(partition.bytesIn),
          bytesCell(partition.bytesOut)};
}

std::vector<Cell> rejectionRow(const Module& module, const Rejection& rejection) {
  const Node& node = module.node(rejection.node);
  return {{qstr(node.name)},
          {qstr(node.op)},
          {qstr(nameOf(rejection.rule)),
           rejection.rule == Rule::DynamicShape ? Tone::Unknown : Tone::Muted},
          {qstr(rejection.reason)}};
}

}  // namespace

PartitionsView::PartitionsView(Selection& selection, Jobs& jobs)
    : selection_(selection),
      tabs_(new QTabBar),
      summary_(new ElidedLabel(Tone::Normal)),
      notes_(new ElidedLabel),
      blockers_(new Table("Blockers", {{"What keeps ops on the CPU, greatest gain first"},
                                       {"Rule", 120},
                                       {"Partitions without it", 140, kNumber},
                                       {"MACs offloaded without it", 180, kNumber}})),
      partitions_(new Table("Partitions", {{"#", 44, kNumber},
                                           {"First and last op"},
                                           {"Ops", 70, kNumber},
                                           {"MACs", 90, kNumber},
                                           {"Bytes in", 100, kNumber},
                                           {"Bytes out", 100, kNumber}})),
      rejections_(new Table("Rejected", {{"Node", 250}, {"Op", 140}, {"Rule", 120}, {"Reason"}})),
      targets_(new Table("All targets", {{"Target", 150},
                                         {"Partitions", 90, kNumber},
                                         {"Ops offloaded", 110, kNumber},
                                         {"MACs offloaded", 120, kNumber},
                                         {"Worst blocker"}})),
      job_(jobs, "Comparing the targets",
           [this](const QString& message) { targets_->setPlaceholder(message); }) {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->addWidget(summary_, 1);
  header->addWidget(tabs_);
  auto* pages = new QStackedWidget;
  for (Table* table : {blockers_, partitions_, rejections_, targets_}) {
    table->allowSorting();
    tabs_->addTab(table->objectName());
    pages->addWidget(table);
  }
  column->addWidget(pages, 1);
  column->addWidget(notes_);
  notes_->setFixedHeight(22);
  notes_->setContentsMargins(10, 0, 10, 0);
  tabs_->setDrawBase(false);
  tabs_->setUsesScrollButtons(false);
  tabs_->setFocusPolicy(Qt::TabFocus);

  connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
  connect(tabs_, &QTabBar::currentChanged, this, &PartitionsView::compareTargets);
  const auto goTo = [this](const std::vector<NodeId>& nodes) {
    if (!nodes.empty()) selection_.goTo(report_->place.at(nodes.front()));
  };
  connect(blockers_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo(report_->prediction->blockers[row].nodes); });
  connect(partitions_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo(report_->prediction->partitions[row].nodes); });
  connect(rejections_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo({report_->prediction->rejected[row].node}); });
  // Queued, because a new target empties the table that is still handling the click.
  connect(targets_, &Table::rowChosen, this, [this](size_t row) {
    QMetaObject::invokeMethod(
        this, [this, target = outlooks_[row].target] { emit targetChosen(target); },
        Qt::QueuedConnection);
  });
}

void PartitionsView::setReport(ReportPtr report) {
  job_.cancel();
  for (Table* table : {blockers_, partitions_, rejections_, targets_}) table->clearRows();
  report_ = std::move(report);
  outlooks_.clear();
  listPrediction();
  compareTargets();
}

void PartitionsView::showTargets() { tabs_->setCurrentIndex(kTargetsTab); }

void PartitionsView::showEvent(QShowEvent*) { compareTargets(); }

void PartitionsView::listPrediction() {
  if (!report_ || !report_->prediction) {
    const QString excuse = report_ ? "Choose a target in the toolbar, or under All targets." : "";
    for (Table* table : {blockers_, partitions_, rejections_}) table->setPlaceholder(excuse);
    summary_->setText(report_ ? "No target" : "Predicting…");
    notes_->hide();
    return;
  }
  const Partitioning& prediction = *report_->prediction;
  const Module& module = *report_->place.module;
  summary_->setText(summaryOf(*report_));
  notes_->setText(qstr(join(prediction.notes, " ")));
  notes_->setVisible(!prediction.notes.empty());

  blockers_->setPlaceholder("Nothing blocks offload.");
  partitions_->setPlaceholder("Nothing is offloaded.");
  rejections_->setPlaceholder("No op is rejected.");
  blockers_->setRows(prediction.blockers.size(),
                     [&](size_t row) { return blockerRow(prediction.blockers[row]); });
  partitions_->setRows(prediction.partitions.size(), [&](size_t row) {
    return partitionRow(module, prediction.partitions[row], row);
  });
  rejections_->setRows(prediction.rejected.size(),
                       [&](size_t row) { return rejectionRow(module, prediction.rejected[row]); });
}

/// Only once somebody looks.
void PartitionsView::compareTargets() {
  const bool wanted = isVisible() && tabs_->currentIndex() == kTargetsTab;
  if (!wanted || !report_ || !outlooks_.empty() || job_.isRunning()) return;
  targets_->setPlaceholder("Predicting…");
  job_.start(
      [place = report_->place](const Progress& progress) {
        return outlooksFor(*place.timeline, place.stage, true, progress);
      },
      [this](const std::vector<TargetOutlook>& outlooks) {
        outlooks_ = outlooks;
        listTargets();
      });
}

void PartitionsView::listTargets() {
  targets_->setRows(outlooks_.size(), [this](size_t row) -> std::vector<Cell> {
    const auto& [target, prediction] = outlooks_[row];
    const TargetPtr& current = report_->place.timeline->options().target;
    const bool isCurrent = current && current->name == target->name;
    return {{.text = qstr(target->name),
             .tone = isCurrent ? Tone::Accent : Tone::Normal,
             .tooltip = qcat(target->title, '\n', target->toolchain, ' ', target->version)},
            countCell(prediction.partitions.size()),
            countCell(prediction.offloadedOps),
            shareCell(prediction.macsShare),
            {prediction.blockers.empty() ? "" : qstr(prediction.blockers.front().summary),
             Tone::Muted}};
  });
}

}  // namespace irscope
