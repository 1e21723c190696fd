#include "views/partitions/partitions_view.h"

#include <QComboBox>
#include <QStackedWidget>
#include <QTabBar>

#include "core/session/placement_findings.h"
#include "views/common/selection.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/common/widgets.h"
#include "views/partitions/placement_overlays.h"

namespace irscope {
namespace {

constexpr auto kNumber = Column::Kind::Number;
/// The first on show: the findings already tell of the blockers.
constexpr int kRejectedTab = 2;
constexpr int kTargetsTab = 3;
constexpr int kLayersTab = 4;

Cell countCell(std::integral auto count) {
  return {.text = qcat(count), .number = static_cast<double>(count)};
}

Cell shareCell(double share) { return {.text = qstr(percent(share)), .number = share}; }

Cell bytesCell(std::optional<int64_t> bytes) {
  if (!bytes) return {.text = "varies", .tone = Tone::Muted, .number = -1};
  return {.text = qstr(byteSize(*bytes)), .number = static_cast<double>(*bytes)};
}

std::vector<Cell> layerRow(const Module& module, const PlacedLayer& layer) {
  const auto nameOfNode = [&](NodeId node) { return labelOf(module.node(node)); };
  Cell nodes{qstr(listed(layer.nodes, 4, nameOfNode))};
  if (layer.nodes.empty())
    nodes = layer.beside == NodeId::None
                ? Cell{"matches no node", Tone::Warning}
                : Cell{qcat("added for ", nameOfNode(layer.beside)), Tone::Muted};
  Cell cost{.text = layer.cycles ? qcat(metric(*layer.cycles), " cycles") : "",
            .number = layer.cycles.value_or(0)};
  if (layer.milliseconds)
    cost = {.text = timeText(*layer.milliseconds), .number = layer.milliseconds};
  return {{qstr(layer.name)},
          {qstr(layer.op)},
          {qstr(layer.device), layer.isOffloaded ? Tone::Good : Tone::Bad},
          {qstr(layer.precision), Tone::Muted},
          cost,
          nodes};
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
          {qcat(labelOf(module.node(nodes.front())),
                nodes.size() > 1 ? "  …  " + labelOf(module.node(nodes.back())) : "")},
          countCell(nodes.size()),
          {.text = qstr(metric(macs)), .number = macs},
          bytesCell(partition.bytesIn),
          bytesCell(partition.bytesOut)};
}

std::vector<Cell> rejectionRow(const Module& module, const Rejection& rejection) {
  const Node& node = module.node(rejection.node);
  return {{qstr(labelOf(node))},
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
      blockers_(new Table(
          "Blockers",
          {{"What keeps ops on the CPU, greatest gain first"},
           {"Rule", 120},
           {"Partitions if fixed", 120, kNumber,
            "How many partitions there would be if these ops were supported"},
           {"Offloaded if fixed", 124, kNumber,
            "The share of the MACs that would be offloaded if these ops were supported"}})),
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
                                         {"Matches the compiler", 150, kNumber,
                                          "The share of ops that the real compiler placed alike"},
                                         {"Worst blocker"}})),
      layers_(new Table("Its layers", {{"As the toolchain names it", 260},
                                       {"Op", 140},
                                       {"Device", 70},
                                       {"Precision", 80},
                                       {"Cost", 110, kNumber},
                                       {"Nodes"}})),
      colours_(comboBox("Colour the graph by", 16)),
      job_(jobs, "Comparing the targets",
           [this](const QString& message) { targets_->setPlaceholder(message); }) {
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  header->addWidget(summary_, 1);
  header->addWidget(colours_);
  header->addWidget(tabs_);
  auto* pages = new QStackedWidget;
  for (Table* table : {blockers_, partitions_, rejections_, targets_, layers_}) {
    tabs_->addTab(table->objectName());
    pages->addWidget(table);
  }
  column->addWidget(pages, 1);
  tabs_->setDrawBase(false);
  tabs_->setUsesScrollButtons(false);
  tabs_->setFocusPolicy(Qt::TabFocus);

  connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
  tabs_->setCurrentIndex(kRejectedTab);
  connect(tabs_, &QTabBar::currentChanged, this, &PartitionsView::compareTargets);
  const auto goTo = [this](const std::vector<NodeId>& nodes) {
    if (!nodes.empty()) selection_.goTo(report_->placed.at(nodes.front()));
  };
  connect(blockers_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo(report_->placement->blockers[row].nodes); });
  connect(partitions_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo(report_->placement->partitions[row].nodes); });
  connect(rejections_, &Table::rowChosen, this,
          [this, goTo](size_t row) { goTo({report_->placement->rejected[row].node}); });
  connect(layers_, &Table::rowChosen, this, [this, goTo](size_t row) {
    const PlacedLayer& layer = report_->placement->observed->layers[row];
    goTo(layer.beside == NodeId::None ? layer.nodes : std::vector{layer.beside});
  });
  connect(colours_, &QComboBox::activated, this,
          [this](int row) { selection_.setOverlay(row == 0 ? nullptr : overlays_.at(row - 1)); });
  connect(&selection_, &Selection::overlayChanged, this, [this] {
    const auto shown = std::ranges::find(overlays_, selection_.overlay());
    colours_->setCurrentIndex(
        shown == overlays_.end() ? 0 : static_cast<int>(shown - overlays_.begin()) + 1);
  });
  // Queued, because a new target empties the table that is still handling the click.
  connect(targets_, &Table::rowChosen, this, [this](size_t row) {
    QMetaObject::invokeMethod(
        this, [this, target = outlooks_[row].target] { emit targetChosen(target); },
        Qt::QueuedConnection);
  });
}

void PartitionsView::setReport(ReportPtr report) {
  job_.cancel();
  for (Table* table : {blockers_, partitions_, rejections_, targets_, layers_}) table->clearRows();
  report_ = std::move(report);
  outlooks_.clear();
  listPlacement();
  listLayers();
  offerColours();
  compareTargets();
}

void PartitionsView::showTargets() { tabs_->setCurrentIndex(kTargetsTab); }

void PartitionsView::showEvent(QShowEvent*) { compareTargets(); }

void PartitionsView::listPlacement() {
  if (!report_ || !report_->placement) {
    const QString excuse =
        report_ ? "Choose a target or a toolchain in the toolbar, or drop a report here." : "";
    for (Table* table : {blockers_, partitions_, rejections_}) table->setPlaceholder(excuse);
    summary_->setText(report_ ? "Click a target to choose it" : "Working…");
    if (report_ && tabs_->currentIndex() != kTargetsTab) {
      offersTargets_ = true;
      showTargets();
    }
    return;
  }
  const Partitioning& placement = *report_->placement;
  const Module& module = *report_->placed.module;
  QString source = qstr(sourceOf(placement, report_->place.timeline->options()));
  source.front() = source.front().toUpper();
  summary_->setText(source);
  if (std::exchange(offersTargets_, false)) tabs_->setCurrentIndex(kRejectedTab);

  const std::optional<Observation>& observed = placement.observed;
  const auto unlessUnknown = [&](const char* text) {
    if (placement.isRefused()) return qstr(observed->refusal);
    return QString(observed && observed->leavesRestUnknown() ? "The report does not tell." : text);
  };
  blockers_->setPlaceholder(unlessUnknown("Nothing blocks offload."));
  partitions_->setPlaceholder(unlessUnknown("Nothing is offloaded."));
  rejections_->setPlaceholder(unlessUnknown("No op is rejected."));
  blockers_->setRows(placement.blockers.size(),
                     [&](size_t row) { return blockerRow(placement.blockers[row]); });
  partitions_->setRows(placement.partitions.size(), [&](size_t row) {
    return partitionRow(module, placement.partitions[row], row);
  });
  rejections_->setRows(placement.rejected.size(),
                       [&](size_t row) { return rejectionRow(module, placement.rejected[row]); });
}

void PartitionsView::listLayers() {
  if (!report_) return;
  const bool isObserved = report_->placement && report_->placement->observed;
  tabs_->setTabVisible(kLayersTab, isObserved);
  if (!isObserved) return;
  layers_->setPlaceholder("The toolchain lists no layers.");
  layers_->setRows(report_->placement->observed->layers.size(), [this](size_t row) {
    return layerRow(*report_->placed.module, report_->placement->observed->layers[row]);
  });
}

/// Placement comes on by itself, unless another panel has coloured the graph.
void PartitionsView::offerColours() {
  if (std::ranges::count(overlays_, selection_.overlay()) > 0) selection_.setOverlay(nullptr);
  overlays_ = report_ ? overlaysOf(*report_) : std::vector<OverlayPtr>{};
  colours_->clear();
  colours_->addItem("Colour by op");
  for (const OverlayPtr& overlay : overlays_)
    colours_->addItem("Colour by " + overlay->title.toLower());
  colours_->setVisible(!overlays_.empty());
  if (!overlays_.empty() && !selection_.overlay() && !report_->placement->rejected.empty())
    selection_.setOverlay(overlays_.front());
}

/// Only once somebody looks.
void PartitionsView::compareTargets() {
  const bool wanted = isVisible() && tabs_->currentIndex() == kTargetsTab;
  if (!wanted || !report_ || !outlooks_.empty() || job_.isRunning()) return;
  targets_->setPlaceholder("Predicting…");
  job_.start(
      [place = report_->place](const Progress& progress) {
        return outlooksFor(
            *place.timeline,
            place.timeline->can(Can::Run) ? std::nullopt : std::optional(place.stage), progress);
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
            target->score ? shareCell(target->score->shareShown())
                          : Cell{"never checked", Tone::Muted, -1},
            {prediction.blockers.empty() ? "" : qstr(prediction.blockers.front().summary),
             Tone::Muted}};
  });
}

}  // namespace irscope
