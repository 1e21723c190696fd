#include "core/compiler/sources/logs/dump_timeline.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/sources/logs/compilations.h"
#include "core/compiler/sources/logs/dump_log.h"
#include "core/compiler/sources/logs/log_search.h"
#include "core/compiler/sources/logs/log_trace.h"
#include "core/compiler/sources/logs/remark_nodes.h"
#include "core/compiler/sources/source.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope::dumps {
namespace {

/// What the timelines of one log share, whatever their options.
struct Shared {
  Shared(std::vector<Dump> dumps, size_t sectionCount) : log(std::move(dumps), sectionCount) {}

  DumpLog log;
  Format format = Format::Mlir;
  std::vector<std::string> paths;
  std::vector<StageHeader> headers;
  std::optional<LogFailure> failure;

  /// The latest matching: a selection is followed across the stages that were just compared.
  std::mutex mutex;
  std::pair<size_t, size_t> matchedStages;
  std::shared_ptr<const Matching> matching;
  /// The latest too: an op is followed from stage to stage.
  std::shared_ptr<LogTrace> trace;
};

void refuseToolchain(const PipelineOptions& options) {
  if (options.toolchain != ToolchainChoice{})
    fail("a log shows the compiler that wrote it; a toolchain can be chosen only for a model");
  if (!options.reports.empty())
    fail(options.reports[0], ": a report can be shown on its model, but not on a log");
}

class DumpTimeline final : public Timeline {
 public:
  DumpTimeline(std::shared_ptr<Shared> shared, PipelineOptions options)
      : shared_(std::move(shared)), options_(std::move(options)) {}

  std::string_view format() const override { return nameOf(shared_->format); }
  const std::vector<std::string>& paths() const override { return shared_->paths; }
  const PipelineOptions& options() const override { return options_; }
  const std::vector<StageHeader>& headers() const override { return shared_->headers; }

  size_t defaultStage() const override {
    size_t last = size() - 1;
    while (last > 0 && factsOf(last).isInner) --last;
    return factsOf(last).isInner ? size() - 1 : last;
  }

  /// Where it failed; else the last, unless the model's layers have been lowered away by then.
  size_t tellingStage() const override {
    if (shared_->failure) return shared_->failure->stage;
    const size_t last = defaultStage();
    if (last == 0 || !can(Can::ShowShapes) || hasLayers(last)) return last;
    size_t first = last;
    while (const auto previous = stageBefore(first)) first = *previous;
    return first;
  }

  TimelinePtr withOptions(PipelineOptions options, const Progress& /*progress*/) const override {
    refuseToolchain(options);
    return std::make_shared<DumpTimeline>(shared_, std::move(options));
  }

  StagePtr stage(size_t index, const Progress& progress) const override {
    const auto reading = read(index, progress);
    auto stage = std::make_shared<Stage>();
    stage->module = reading->module;
    stage->counts = countOps(*reading->module);
    stage->changed = hasChanged(index, progress);
    stage->truncated = reading->truncated;
    stage->failed = shared_->log.dumps()[index].entry.failed;
    stage->error = errorOf(index);
    stage->milliseconds = millisecondsOf(index);
    return stage;
  }

  StageSummary summary(size_t index, const Progress& progress) const override {
    if (size() == 1) return Timeline::summary(index, progress);
    const bool changed = hasChanged(index, progress);
    Census census = shared_->log.censusOf(index, progress);
    return {.counts = std::move(census.counts),
            .kinds = std::move(census.kinds),
            .isTyped = true,
            .changed = changed,
            .truncated = census.cutOff > 0,
            .failed = shared_->log.dumps()[index].entry.failed,
            .error = errorOf(index),
            .milliseconds = millisecondsOf(index)};
  }

  uint64_t fingerprint(size_t index, const Progress& progress) const override {
    return shared_->log.fingerprintOf(index, progress);
  }

  void count(const Query& query, const CountListener& tell,
             const Progress& progress) const override {
    countInLog(shared_->log, query, tell, progress);
  }

  ListingPtr listing(size_t index, const Progress& progress) const override {
    return read(index, progress)->listing;
  }

  StageDiff diff(size_t from, size_t to, const Progress& progress) const override {
    const auto matching = match(from, to, progress);
    return diffByStructure(*read(from, progress)->module, *read(to, progress)->module, *matching);
  }

  NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const override {
    if (from == to) return node;
    const auto matching = match(std::min(from, to), std::max(from, to), progress);
    const std::vector<NodeId>& partners = from < to ? matching->forward : matching->backward;
    return indexOf(node) < partners.size() ? partners[indexOf(node)] : NodeId::None;
  }

  OpTracePtr trace(NodeId node, size_t stage, const Progress& progress) const override {
    const ModulePtr module = read(stage, progress)->module;
    if (!module->find(node) || !module->node(node).isOp()) return nullptr;
    std::unique_lock lock(shared_->mutex);
    std::shared_ptr<LogTrace> trace = shared_->trace;
    lock.unlock();
    if (!trace || trace->knownNodeIn(stage, *module) != node)
      trace = std::make_shared<LogTrace>(shared_->log, stage, *module, node);
    lock.lock();
    shared_->trace = trace;
    // It keeps the log open.
    return {std::make_shared<std::pair<decltype(shared_), OpTracePtr>>(shared_, trace),
            trace.get()};
  }

  std::vector<Remark> remarks(size_t index, const Progress& progress) const override {
    std::vector<Remark> remarks = shared_->log.dumps()[index].entry.remarks;
    for (Remark& remark : remarks)
      remark =
          withNodes(std::move(remark), *read(index, progress)->module, factsOf(index).function);
    return remarks;
  }

  std::optional<LogFailure> failure(const Progress& progress) const override {
    std::optional<LogFailure> failure = shared_->failure;
    if (failure)
      failure->error = withNodes(failure->error, *read(failure->stage, progress)->module,
                                 factsOf(failure->stage).function);
    return failure;
  }

 private:
  const DumpFacts& factsOf(size_t index) const { return shared_->log.dumps()[index].facts; }

  bool hasLayers(size_t index) const {
    return std::ranges::any_of(
        shared_->log.censusOf(index, Progress::none()).kinds,
        [](const auto& kind) { return !isAnyOf(kind.first, {"If", "Loop"}); });
  }

  bool hasChanged(size_t index, const Progress& progress) const {
    const std::optional<size_t> previous = stageBefore(index);
    if (!previous) return true;
    // The stage before comes first: the log is cheapest to count forwards.
    const uint64_t before = fingerprint(*previous, progress);
    return before != fingerprint(index, progress);
  }

  double millisecondsOf(size_t index) const {
    const DumpFacts& facts = factsOf(index);
    return facts.milliseconds / static_cast<double>(std::max<size_t>(facts.timedStages, 1));
  }

  std::string errorOf(size_t index) const {
    const DumpEntry& entry = shared_->log.dumps()[index].entry;
    const std::optional<LogFailure>& failure = shared_->failure;
    if (!entry.failed || !failure) return {};
    const auto own = std::ranges::find(entry.remarks, Remark::Level::Error, &Remark::level);
    if (own != entry.remarks.end()) return own->message;
    if (index == failure->stage) return "the log gives no reason";
    return cat("it follows the failure of ", headers()[failure->stage].name, " (stage ",
               failure->stage, ')');
  }

  DumpLog::ReadingPtr read(size_t index, const Progress& progress) const {
    if (index >= size())
      fail("there is no stage ", index, "; the log has ", counted(size(), "stage"));
    return shared_->log.read(index, progress);
  }

  std::shared_ptr<const Matching> match(size_t from, size_t to, const Progress& progress) const {
    if (const std::scoped_lock lock(shared_->mutex);
        shared_->matching && shared_->matchedStages == std::pair(from, to))
      return shared_->matching;
    const ModulePtr before = read(from, progress)->module;
    auto matching =
        std::make_shared<const Matching>(matchNodes(*before, *read(to, progress)->module));
    const std::scoped_lock lock(shared_->mutex);
    shared_->matchedStages = {from, to};
    return shared_->matching = matching;
  }

  std::shared_ptr<Shared> shared_;
  PipelineOptions options_;
};

/// A log may go on from one format to another, as from MLIR to LLVM.
Format commonestFormat(const std::vector<Dump>& dumps) {
  std::map<Format, size_t> counts;
  for (const Dump& dump : dumps) ++counts[dump.entry.format];
  return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })
      ->first;
}

/// A dump that the log does not name is called after its file, if it has that to itself.
void nameIfUnnamed(DumpEntry& entry, const LogFile& file, bool isAlone, size_t index) {
  if (entry.name.empty())
    entry.name =
        isAlone && !file.path().empty() ? nameOfFile(file.path()) : cat("dump ", index + 1);
}

StageHeader headerOf(const Dump& dump, Format format) {
  const std::filesystem::path path = dump.file->path();
  StageHeader header{.name = dump.entry.name, .summary = dump.entry.header, .dump = dump.facts};
  if (header.summary.empty())
    header.summary = cat(path.empty() ? "The pasted text" : path.filename().string(),
                         ", from line ", dump.entry.text.firstLine);
  if (!dump.entry.remarks.empty())
    header.dump->gravest = std::ranges::min(dump.entry.remarks, {}, &Remark::level).level;
  if (format == Format::Relay) header.can.add(Can::Offload);
  if (format != Format::Llvm) header.can.add(Can::ShowShapes);
  return header;
}

/// A function that only returns is IR too, unless lines of it were skipped. Machine IR stays text.
bool holdsIr(const Module& module) {
  const std::vector<const Node*> nodes = module.allNodes();
  return module.info().format == Format::Llvm || std::ranges::any_of(nodes, &Node::isOp) ||
         (module.info().diagnostics.empty() && std::ranges::any_of(nodes, [](const Node* node) {
            return node->role != Role::Module && node->role != Role::Argument;
          }));
}

void requireIr(Shared& shared, const Progress& progress) {
  for (size_t index = 0; index < shared.headers.size(); ++index)
    if (holdsIr(*shared.log.read(index, progress)->module)) return;
  const Dump& first = shared.log.dumps().front();
  throw NotThisFormat(cat(first.file->path().empty() ? "the pasted text" : first.file->path(),
                          ": no IR found; from line ", first.entry.text.firstLine,
                          " on it looks like ", nameOf(first.entry.format),
                          ", but no op could be read"));
}

}  // namespace

TimelinePtr makeDumpTimeline(const std::vector<LogFilePtr>& files, std::vector<std::string> paths,
                             PipelineOptions options, const Progress& progress) {
  std::vector<Dump> dumps;
  std::vector<PassTime> times;
  for (const LogFilePtr& file : files) {
    LogIndex index = indexLog(*file, progress);
    std::ranges::move(index.times, std::back_inserter(times));
    for (DumpEntry& entry : index.entries) {
      nameIfUnnamed(entry, *file, index.entries.size() == 1, dumps.size());
      dumps.push_back({file, std::move(entry)});
    }
  }
  if (dumps.empty()) return nullptr;
  refuseToolchain(options);
  const size_t sectionCount = splice(dumps, progress);
  relateDumps(dumps);
  assignTimes(dumps, times);
  std::optional<LogFailure> failure = findFailure(dumps);

  auto shared = std::make_shared<Shared>(std::move(dumps), sectionCount);
  shared->format = commonestFormat(shared->log.dumps());
  shared->paths = std::move(paths);
  shared->failure = std::move(failure);
  shared->headers.reserve(shared->log.dumps().size());
  for (const Dump& dump : shared->log.dumps())
    shared->headers.push_back(headerOf(dump, shared->format));
  requireIr(*shared, progress);
  return std::make_shared<DumpTimeline>(std::move(shared), std::move(options));
}

}  // namespace irscope::dumps
