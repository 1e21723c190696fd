#include "views/timeline/statistics_view.h"

#include "views/common/strings.h"
#include "views/timeline/pass_list.h"

namespace irscope {
namespace {

constexpr auto kNumber = Column::Kind::Number;
constexpr int kRewritesColumn = 5;
constexpr int kTimeColumn = 6;

Cell amountCell(const std::string& text, int64_t amount, int64_t most) {
  return {.text = qstr(text),
          .tone = amount == 0 ? Tone::Muted : Tone::Normal,
          .number = static_cast<double>(amount),
          .tooltip = qcat(amount),
          .bar = static_cast<double>(amount) / static_cast<double>(std::max<int64_t>(most, 1))};
}

}  // namespace

StatisticsView::StatisticsView(StageSummaries& summaries)
    : Table(
          "Statistics",
          {{"Stage"},
           {"Ops", 110, kNumber},
           {"MACs", 120, kNumber, "Of convolutions and matrix products whose sizes are static"},
           {"Weights", 120, kNumber, "Bytes of constants and parameters"},
           {"Results", 120, kNumber,
            "Bytes that ops write, without reuse. What stays inside a fused kernel is not counted"},
           {"Rewrites", 80, kNumber},
           {"Time", 90, kNumber}}),
      summaries_(summaries) {
  summaries_.serve(*this, [](size_t stage) { return std::vector{stage}; }, true);
  connect(&summaries_, &StageSummaries::timelineChanged, this, [this] {
    const Timeline& timeline = *summaries_.timeline();
    most_ = {};
    mostOps_ = 0;
    setRows(timeline.lastGraphStage() + 1, [this](size_t stage) { return cellsOf(stage); });
    for (const int column : {kRewritesColumn, kTimeColumn})
      setColumnHidden(column, !timeline.can(Can::Step));
  });
  connect(&summaries_, &StageSummaries::summarized, this,
          [this](const std::vector<size_t>& stages) {
            const auto raise = [](int64_t& most, int64_t amount) { most = std::max(most, amount); };
            for (const size_t stage : stages) {
              const StageCost* cost = summaries_.costAt(stage);
              if (!cost) continue;
              raise(mostOps_, summaries_.of(stage)->counts.ops);
              raise(most_.macs.known, cost->macs.known);
              raise(most_.weightBytes, cost->weightBytes);
              raise(most_.resultBytes.known, cost->resultBytes.known);
            }
            refresh();
          });
}

std::vector<Cell> StatisticsView::cellsOf(size_t stage) const {
  if (stage >= summaries_.timeline()->size()) return {};
  Cell name{shortStageName(summaries_.timeline()->headers()[stage].name)};
  const StageSummary* summary = summaries_.of(stage);
  if (!summaries_.costAt(stage)) return {name, {.text = "…", .tone = Tone::Muted}};
  if (!summary->changed) name.tone = Tone::Muted;
  const StageCost& cost = *summaries_.costAt(stage);
  return {name,
          amountCell(cat(summary->counts.ops), summary->counts.ops, mostOps_),
          amountCell(macsLabel(cost.macs), cost.macs.known, most_.macs.known),
          amountCell(byteSize(cost.weightBytes), cost.weightBytes, most_.weightBytes),
          amountCell(bytesLabel(cost.resultBytes), cost.resultBytes.known, most_.resultBytes.known),
          {qcat(summary->rewrites), name.tone, static_cast<double>(summary->rewrites)},
          {qcat(fixed(summary->milliseconds, 1), " ms"), Tone::Muted, summary->milliseconds}};
}

}  // namespace irscope
