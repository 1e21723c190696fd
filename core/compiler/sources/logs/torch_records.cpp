#include "core/compiler/sources/logs/torch_records.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "core/compiler/sources/logs/text/diagnostics.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

constexpr std::string_view kGuardsMessage =
    "The compiled code holds only under these guards on sizes.";

void addNoteTo(Remark& remark, std::string note) {
  if (remark.notes.size() < kMostRemarks && !std::ranges::count(remark.notes, note))
    remark.notes.push_back(std::move(note));
}

/// What `fusion` says of its own nodes, said of the ops of the graph that they came from.
void copyToGraph(const DumpEntry& fusion, std::span<DumpEntry> earlier) {
  for (DumpEntry& entry : std::views::reverse(earlier)) {
    if (entry.compilation != fusion.compilation || entry.name == "fusion") return;
    if (entry.name != "post_grad_graphs") continue;
    entry.remarks = fusion.remarks;
    return;
  }
}

}  // namespace

bool TorchRecords::takes(const LogLine& line) {
  const auto record = findTorchRecord(line.text);
  if (!record) return false;
  if (isAnyOf(record->artifact, {"graph_breaks", "recompiles", "recompiles_verbose"}))
    addBreak(line, *record);
  else if (record->artifact == "guards")
    addGuard(line, *record);
  else
    addToDump(line, *record);
  return true;
}

void TorchRecords::addToDump(const LogLine& line, const TorchRecord& record) {
  const std::string_view text = trim(record.text);
  const bool goesOn = isInDump_ && entries_.back().name == record.artifact &&
                      entries_.back().compilation == record.compilation;
  if (text == "TRACED GRAPH" || (record.artifact == "output_code" && text == "Output code:") ||
      (record.artifact == "fusion" && !goesOn && text.starts_with("===== attempting"))) {
    entries_.push_back({.text = {line.begin, line.end, line.number},
                        .format = Format::Fx,
                        .name = std::string(record.artifact),
                        .isTorchRecord = true,
                        .compilation = std::string(record.compilation)});
    origins_.clear();
    isInDump_ = true;
    return;
  }
  if (!goesOn) return;
  DumpEntry& entry = entries_.back();
  isInDump_ = !startsWithAny(text, {"Output code written to", "aot_config id"});
  if (isInDump_) entry.text.end = line.end;
  if (record.artifact == "fusion") return addFusion(line, text);
  if (entry.header.empty() && text.starts_with("===== "))
    entry.header = before(after(text, "===== "), " =====");
}

void TorchRecords::addFusion(const LogLine& line, std::string_view text) {
  if (contains(before(text, "'"), "Node(name=")) {
    std::vector<std::string>& origins = origins_[std::string(before(after(text, "'"), "'"))];
    if (origins.empty())
      for (const std::string_view name :
           splitList(before(after(text, "origins=OrderedSet(["), "]")))
        origins.emplace_back(name);
  }
  if (!text.starts_with("cannot fuse ") || !contains(before(text, ": "), " with ")) return;
  const std::string message =
      cat("Inductor declined to fuse some ops: ", messageOf(after(text, ": ")));
  std::vector<Remark>& remarks = entries_.back().remarks;
  auto remark = std::ranges::find(remarks, message, &Remark::message);
  if (remark == remarks.end() && remarks.size() == kMostRemarks) return;
  if (remark == remarks.end())
    remark = remarks.insert(remark, {.message = message, .line = line.number});
  if (remark->notes.size() == kMostRemarks) return;

  const auto describe = [&](std::string_view node) {
    std::vector<std::string> ops;
    // Fused nodes are called like "op1_op2".
    for (const std::string_view member : splitList(node, '_')) {
      remark->names.emplace_back(member);
      if (const auto found = origins_.find(member); found != origins_.end())
        std::ranges::copy(found->second, std::back_inserter(ops));
    }
    // The first origin is the op that gives the node its result.
    if (!ops.empty()) remark->names.push_back(ops.front());
    return cat(node, ops.empty() ? "" : cat(" (", listed(ops, 3), ')'));
  };
  const std::string_view pair = before(after(text, "cannot fuse "), ": ");
  const std::string first = describe(before(pair, " with "));
  addNoteTo(*remark, cat(first, " with ", describe(after(pair, " with "))));
}

Remark& TorchRecords::begin(const LogLine& line, const TorchRecord& record, Remark::Level level,
                            std::string message) {
  pending_.push_back({std::string(record.compilation),
                      {.level = level, .message = std::move(message), .line = line.number}});
  return pending_.back().remark;
}

void TorchRecords::addBreak(const LogLine& line, const TorchRecord& record) {
  const std::string_view text = trim(record.text);
  if (startsWithAny(text, {"Graph break", "Recompiling function"})) {
    const bool isBreak = text[0] == 'G';
    Remark& remark = begin(line, record, Remark::Level::Warning,
                           isBreak ? "Graph break" : messageOf(before(text, " in ")));
    remark.location = isBreak ? after(text, "user code at ") : after(text, " in ");
    if (text.starts_with("Graph break: ")) remark.message = messageOf(text);
    return;
  }
  if (pending_.empty() || pending_.back().compilation != record.compilation || text.empty()) return;
  Remark& remark = pending_.back().remark;
  if (std::exchange(awaitsReason_, false) ||
      startsWithAny(text, {"Graph Break Reason: ", "Reason: "})) {
    const std::string_view reason = contains(text, "Reason: ") ? after(text, "Reason: ") : text;
    // Such a line only leads up to the reason.
    awaitsReason_ = reason.ends_with(':');
    remark.message = cat("Graph break: ", messageOf(reason));
  } else if (startsWithAny(text, {"Explanation: ", "Hint: "})) {
    addNoteTo(remark, messageOf(text));
  } else if (text.starts_with("- ") && record.artifact != "graph_breaks") {
    addNoteTo(remark, cat("A guard failed: ", messageOf(text.substr(2))));
  }
}

void TorchRecords::addGuard(const LogLine& line, const TorchRecord& record) {
  const std::string_view check = before(after(record.text, "_GUARD: "), "  #");
  const std::string_view tensor = after(record.text, "TENSOR_MATCH: check_tensor(");
  std::string note;
  if (contains(check, ".size()"))
    note = messageOf(check);
  else if (after(tensor, ", ").starts_with("Tensor") &&
           !contains(before(tensor, ", "), "._buffers"))
    note = cat(before(tensor, ", "), " has the size [",
               join(splitList(enclosed(after(tensor, " size="), '[')), ", ",
                    [](std::string_view size) { return size == "None" ? "any" : size; }),
               ']');
  if (note.empty()) return;
  if (pending_.empty() || pending_.back().compilation != record.compilation ||
      pending_.back().remark.message != kGuardsMessage)
    begin(line, record, Remark::Level::Note, std::string(kGuardsMessage));
  addNoteTo(pending_.back().remark, std::move(note));
}

std::vector<DumpEntry> TorchRecords::finish() {
  std::map<std::string_view, DumpEntry*> firstOf;
  for (size_t index = 0; index < entries_.size(); ++index) {
    firstOf.try_emplace(entries_[index].compilation, &entries_[index]);
    if (entries_[index].name == "fusion")
      copyToGraph(entries_[index], std::span(entries_).first(index));
  }
  for (Pending& pending : pending_) {
    if (entries_.empty()) break;
    // A frame that breaks before its first op has no graph.
    const auto next = std::ranges::upper_bound(entries_, pending.remark.line, {},
                                               [](const DumpEntry& e) { return e.text.firstLine; });
    const auto own = firstOf.find(pending.compilation);
    DumpEntry& entry = own != firstOf.end() ? *own->second : next[next == entries_.end() ? -1 : 0];
    entry.remarks.push_back(std::move(pending.remark));
  }
  return std::move(entries_);
}

}  // namespace irscope::dumps
