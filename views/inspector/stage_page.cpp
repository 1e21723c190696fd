#include <algorithm>

#include "core/compiler/analysis/stage_cost.h"
#include "core/compiler/ir/lookup.h"
#include "views/common/marks.h"
#include "views/common/strings.h"
#include "views/inspector/log_sections.h"
#include "views/inspector/pages.h"
#include "views/inspector/source_sections.h"

namespace irscope {
namespace {

constexpr size_t kMaxPorts = 6;

using Tally = std::map<std::string, int64_t>;

/// Most frequent first.
void writeTally(Page& page, const Html& heading, const Tally& tally) {
  std::vector<std::pair<std::string, int64_t>> rows(tally.begin(), tally.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  page.section(heading);
  page.list(rows.size(), [&](size_t row) { page.count(rows[row].first, rows[row].second); });
}

void writeChanges(Page& page, const Snapshot& snapshot) {
  const Changes& changes = *snapshot.changes;
  Tally added;
  Tally changed;
  Tally removed;
  for (const NodeId node : changes.diff.added) ++added[snapshot.module().node(node).op];
  for (const auto& change : changes.diff.changed)
    ++changed[snapshot.module().node(change.after).op];
  for (const NodeId node : changes.diff.removed) ++removed[changes.base.module->node(node).op];
  writeTally(page, Html::toned(toneOf(Mark::Removed), "Removed"), removed);
  writeTally(page, Html::toned(toneOf(Mark::Added), "Added"), added);
  writeTally(page, Html::toned(toneOf(Mark::Changed), "Changed"), changed);
}

void writePorts(Page& page, const Module& module, const char* heading,
                const std::vector<Value>& values) {
  page.section(heading);
  for (size_t index = 0; index < std::min(values.size(), kMaxPorts); ++index) {
    const Value value = values[index];
    if (!value || value.index >= module.producer(value).results.size()) continue;
    const std::string& name = module.name(value);
    page.paragraph((name.empty() ? linkTo(module.producer(value)) : Html::link(name, value.node)) +
                   " " + typeOf(module.type(value)));
  }
  if (values.size() > kMaxPorts)
    page.paragraph(Html::toned(Tone::Muted, cat("and ", values.size() - kMaxPorts, " more")));
}

void writeSignature(Page& page, const Module& module) {
  const Node* entry = module.entry();
  if (!entry || entry->regions.empty() || entry->regions.front().blocks.empty()) return;
  const Block& body = entry->body();
  std::vector<Value> inputs;
  inputs.reserve(body.arguments.size());
  for (const NodeId argument : body.arguments) inputs.push_back({argument});
  writePorts(page, module, "Inputs", inputs);
  if (!body.nodes.empty() && module.node(body.nodes.back()).role == Role::Terminator)
    writePorts(page, module, "Outputs", module.resultsOf(body));
}

void writeCounts(Page& page, const Snapshot& snapshot) {
  const Module& module = snapshot.module();
  const OpCounts& counts = snapshot.stage->counts;
  page.section("Size");
  page.count("Ops", counts.ops);
  if (hasTypes(module) && counts.unknown > 0)
    page.count(Html::toned(Tone::Unknown, "with a ?"), counts.unknown);
  if (hasTypes(module) && counts.dynamic > counts.unknown)
    page.count(Html::toned(Tone::Symbolic, "with a symbolic size"),
               counts.dynamic - counts.unknown);
  if (snapshot.functions.size() > 1 && module.entry()) {
    const int64_t own = std::ranges::count_if(module.descendants(*module.entry()), &Node::isOp);
    if (own != counts.ops)
      page.count(Html("in ") + Html::link("the entry function", module.entry()->id), own);
    page.count("Functions", std::ssize(snapshot.functions));
  }
  const int64_t kernels = std::ranges::count_if(module.allNodes(), [](const Node* node) {
    return node->role == Role::Group && node->op == kFusedGroup;
  });
  if (kernels > 0) page.count("Fused kernels", kernels);

  if (snapshot.header().level != Level::Graph) return;
  const StageCost cost = costOf(module);
  if (cost.macs.known > 0) page.amount("MACs", macsLabel(cost.macs));
  if (cost.weightBytes > 0)
    page.amount(snapshot.timeline().can(Can::Run) ? "Weights" : "Constants",
                byteSize(cost.weightBytes));
  if (cost.resultBytes.known > 0) page.amount("Results", bytesLabel(cost.resultBytes));
}

/// Each rule leads to the first rewrite that it made, or the first node that it declined.
void writeRules(Page& page, const Snapshot& snapshot) {
  if (snapshot.header().level != Level::Graph) return;
  const History& history = snapshot.stage->history;
  const size_t stage = snapshot.place.stage;
  const auto write = [&](const char* heading, const auto& records, const auto& targetAt) {
    std::map<std::string, std::pair<size_t, int64_t>> firstAndCount;
    for (size_t index = 0; index < records.size(); ++index)
      ++firstAndCount.try_emplace(records[index].rule, index, 0).first->second.second;
    page.section(heading);
    for (const auto& [rule, tally] : firstAndCount)
      page.count(Html::link(rule, targetAt(tally.first)), tally.second);
  };
  write("Rewrites by rule", history.rewrites,
        [&](size_t index) { return LinkTarget{.stage = stage, .rewrites = index + 1}; });
  write("Declined", history.declined,
        [&](size_t index) { return LinkTarget{history.declined[index].node, stage}; });
}

}  // namespace

Page gatheringPage(const Snapshot& snapshot, const std::string& title,
                   std::span<const NodeId> ops) {
  const Module& module = snapshot.module();
  Page page;
  page.title(title, counted(std::ssize(ops), "op") + ". Double-click the box to open it.");
  Node written;
  written.authorship = sharedAuthorship(module, ops);
  writeModule(page, written);
  if (const std::string cost = costOf(module, ops).label(); !cost.empty()) page.paragraph(cost);
  writeSource(page, written, snapshot.timeline().paths());
  Tally tally;
  for (const NodeId op : ops) ++tally[module.node(op).op];
  writeTally(page, "Ops by count", tally);
  return page;
}

Page stagePage(const Snapshot& snapshot) {
  Page page;
  page.title("This stage", "Select a node to inspect it.");
  writeRemarks(page, snapshot, NodeId::None);
  writeCounts(page, snapshot);
  if (snapshot.changes) writeChanges(page, snapshot);
  writeRules(page, snapshot);
  if (snapshot.timeline().can(Can::Run)) writeSignature(page, snapshot.module());
  writeTally(page, "Ops by count", snapshot.stage->counts.byOp);
  if (!snapshot.timeline().can(Can::Run)) writeSignature(page, snapshot.module());
  return page;
}

}  // namespace irscope
