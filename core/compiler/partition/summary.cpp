#include "core/compiler/partition/summary.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/support/text.h"

namespace irscope {
namespace {

/// Each costs a partitioning of the whole graph.
constexpr size_t kMaxBlockers = 24;

std::optional<int64_t> bytesOf(const Module& module, const std::set<Value>& values) {
  int64_t total = 0;
  for (const Value value : values) {
    const auto bytes = module.type(value).byteSize();
    if (!bytes || __builtin_add_overflow(total, *bytes, &total)) return std::nullopt;
  }
  return total;
}

class Summary {
 public:
  Summary(const OpGraph& graph, const Workload& workload, Objections objections,
          const Regroup& regroup)
      : module_(graph.module()),
        graph_(graph),
        workload_(workload),
        objections_(std::move(objections)),
        regroup_(regroup) {}

  Partitioning of(const std::vector<OpSet>& partitions) && {
    Partitioning partitioning{.partitions = describePartitions(partitions),
                              .blockers = rankBlockers(),
                              .ops = std::reduce(workload_.ops.begin(), workload_.ops.end()),
                              .macsShare = workload_.shareOf(partitions),
                              .shareBasis = shareBasis(),
                              .notes = notes()};
    for (const OpSet& partition : partitions)
      partitioning.offloadedOps += workload_.opsIn(partition);
    for (size_t op = 0; op < graph_.size(); ++op) {
      if (objections_[op].empty()) continue;
      Rejection shared = objections_[op].front().rejection;
      shared.reason = cat("it goes with ", describe(graph_.node(op)), ": ", shared.reason);
      for (Objection& objection : objections_[op])
        partitioning.rejected.push_back(std::move(objection.rejection));
      for (const NodeId companion : graph_.ops()[op].companions) {
        shared.node = companion;
        partitioning.rejected.push_back(shared);
      }
    }
    return partitioning;
  }

 private:
  std::vector<Partition> describePartitions(const std::vector<OpSet>& sets) const {
    // The last entry of each stands for the CPU.
    std::vector<size_t> owners(graph_.size(), sets.size());
    std::vector<std::set<Value>> entering(sets.size() + 1);
    std::vector<std::set<Value>> leaving(sets.size() + 1);
    for (size_t i = 0; i < sets.size(); ++i)
      for (const size_t op : sets[i]) owners[op] = i;
    const auto cross = [&](const OpGraph::Input& input, size_t to) {
      const size_t from = input.producer ? owners[*input.producer] : sets.size();
      if (from == to || input.isWeight) return;
      leaving[from].insert(input.value);
      entering[to].insert(input.value);
    };
    for (size_t op = 0; op < graph_.size(); ++op)
      for (const OpGraph::Input& input : graph_.ops()[op].inputs) cross(input, owners[op]);
    for (const OpGraph::Input& output : graph_.outputs()) cross(output, sets.size());

    std::vector<Partition> partitions(sets.size());
    for (size_t i = 0; i < sets.size(); ++i) {
      for (const size_t op : sets[i])
        std::ranges::copy(graph_.members(op), std::back_inserter(partitions[i].nodes));
      partitions[i].macs = static_cast<int64_t>(std::min(workload_.macsIn(sets[i]), 0x1p62));
      partitions[i].bytesIn = bytesOf(module_, entering[i]);
      partitions[i].bytesOut = bytesOf(module_, leaving[i]);
    }
    return partitions;
  }

  std::vector<Blocker> rankBlockers() const {
    std::map<std::pair<std::string, Rule>, OpSet> byCause;
    for (size_t op = 0; op < graph_.size(); ++op) {
      for (const Objection& objection : objections_[op]) {
        OpSet& ops = byCause[{objection.cause, objection.rejection.rule}];
        if (ops.empty() || ops.back() != op) ops.push_back(op);
      }
    }
    std::vector<decltype(byCause)::const_pointer> causes;
    causes.reserve(byCause.size());
    for (const auto& entry : byCause) causes.push_back(&entry);
    std::ranges::stable_sort(causes, std::greater<>(),
                             [](const auto* entry) { return entry->second.size(); });

    std::vector<Blocker> blockers;
    for (const auto* entry : std::span(causes).first(std::min(causes.size(), kMaxBlockers)))
      blockers.push_back(measureBlocker(entry->first.first, entry->first.second, entry->second));
    // The limit on partitions bites only because something else splits the graph, so it goes last.
    std::ranges::stable_sort(blockers, {}, [](const Blocker& blocker) {
      return std::tuple(blocker.rule == Rule::PartitionLimit, -blocker.macsShareWithout,
                        blocker.macsShareWithout > 0 ? blocker.partitionsWithout : 0);
    });
    return blockers;
  }

  Blocker measureBlocker(const std::string& cause, Rule rule, const OpSet& ops) const {
    const auto isLifted = [&](const Objection& objection) {
      return objection.cause == cause || objection.rejection.rule == Rule::PartitionLimit;
    };
    std::vector<bool> accepted;
    accepted.reserve(objections_.size());
    for (const auto& objections : objections_)
      accepted.push_back(std::ranges::all_of(objections, isLifted));
    const std::vector<OpSet> partitions = regroup_(accepted, rule != Rule::PartitionLimit);

    Blocker blocker{.rule = rule,
                    .partitionsWithout = partitions.size(),
                    .macsShareWithout = workload_.shareOf(partitions)};
    std::set<std::string> kinds;
    for (const size_t op : ops) {
      blocker.nodes.push_back(graph_.id(op));
      kinds.insert(graph_.node(op).op);
    }
    blocker.summary = cat(
        counted(std::ssize(ops), kinds.size() == 1 ? *kinds.begin() + " op" : "op"), ": ", cause);
    return blocker;
  }

  bool knowsNoMacs() const {
    return std::ranges::all_of(workload_.macs, [](double macs) { return macs == 0; });
  }

  std::string_view shareBasis() const {
    if (knowsNoMacs()) return "the ops";
    return workload_.uncounted > 0 ? "the known MACs" : "the MACs";
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> found;
    if (workload_.estimated > 0)
      found.push_back(
          cat("MACs are estimated with every symbolic size at ", Workload::kNominalSize, '.'));
    if (workload_.uncounted > 0)
      found.push_back(cat("The MACs of ", counted(workload_.uncounted, "op"),
                          " of unknown size are left out."));
    if (knowsNoMacs()) found.emplace_back("No MACs are known, so the share is that of the ops.");
    return found;
  }

  const Module& module_;
  const OpGraph& graph_;
  const Workload& workload_;
  Objections objections_;
  const Regroup& regroup_;
};

}  // namespace

Partitioning summarise(const OpGraph& graph, const Workload& workload,
                       const std::vector<OpSet>& partitions, Objections objections,
                       const Regroup& regroup) {
  return Summary(graph, workload, std::move(objections), regroup).of(partitions);
}

}  // namespace irscope
