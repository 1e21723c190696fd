#include "core/compiler/sources/logs/dump_timeline.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/sources/logs/dump_log.h"
#include "core/compiler/syntax/scanning.h"
#include "core/support/error.h"

namespace irscope::dumps {
namespace {

/// What the timelines of one log share, whatever their options.
struct Shared {
  explicit Shared(std::vector<Dump> dumps) : log(std::move(dumps)) {}

  DumpLog log;
  Format format = Format::Mlir;
  std::vector<std::string> paths;
  std::vector<StageHeader> headers;

  /// The latest matching: a selection is followed across the stages that were just compared.
  std::mutex mutex;
  std::pair<size_t, size_t> matchedStages;
  std::shared_ptr<const Matching> matching;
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
  size_t defaultStage() const override { return size() - 1; }

  TimelinePtr withOptions(PipelineOptions options, const Progress& /*progress*/) const override {
    refuseToolchain(options);
    return std::make_shared<DumpTimeline>(shared_, std::move(options));
  }

  StagePtr stage(size_t index, const Progress& progress) const override {
    // The stage before comes first: the log is cheapest to read forwards.
    const auto previous = index > 0 ? read(index - 1, progress) : nullptr;
    const auto reading = read(index, progress);
    auto stage = std::make_shared<Stage>();
    stage->module = reading->module;
    stage->counts = countOps(*reading->module);
    stage->changed = !previous || previous->fingerprint != reading->fingerprint;
    stage->truncated = reading->truncated;
    stage->failed = shared_->log.dumps()[index].entry.failed;
    if (stage->failed) stage->error = shared_->log.errorAhead(index);
    if (stage->failed && stage->error.empty()) stage->error = "the log gives no reason";
    return stage;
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

 private:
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

/// XLA's files are called like "module_0006.jit_f.0011.simplification.after_algsimp.before_dce".
std::string nameOfFile(const std::filesystem::path& path) {
  std::string stem = (path.extension() == ".gz" ? path.stem() : path).stem();
  const std::string_view rest = after(stem, ".");
  if (!stem.starts_with("module_") || !contains(rest, ".")) return stem;
  const std::string_view pass = before(after(rest, ".after_"), ".before_");
  return cat(before(rest, "."), ": ", pass.empty() ? after(rest, ".") : pass);
}

/// A dump that the log does not name is called after its file, if it has that to itself.
StageHeader headerOf(const Dump& dump, bool isAlone, size_t index) {
  const std::filesystem::path path = dump.file->path();
  StageHeader header{dump.entry.name, dump.entry.header};
  if (header.name.empty())
    header.name = isAlone && !path.empty() ? nameOfFile(path) : cat("dump ", index + 1);
  if (header.summary.empty())
    header.summary = cat(path.empty() ? "The pasted text" : path.filename().string(),
                         ", from line ", dump.entry.firstLine);
  return header;
}

}  // namespace

TimelinePtr makeDumpTimeline(const std::vector<LogFilePtr>& files, std::vector<std::string> paths,
                             PipelineOptions options, const Progress& progress) {
  std::vector<Dump> dumps;
  std::vector<StageHeader> headers;
  for (const LogFilePtr& file : files) {
    std::vector<DumpEntry> entries = indexLog(*file, progress);
    for (DumpEntry& entry : entries) {
      dumps.push_back({file, std::move(entry)});
      headers.push_back(headerOf(dumps.back(), entries.size() == 1, headers.size()));
    }
  }
  if (dumps.empty()) return nullptr;
  refuseToolchain(options);
  auto shared = std::make_shared<Shared>(std::move(dumps));
  shared->format = commonestFormat(shared->log.dumps());
  shared->paths = std::move(paths);
  for (StageHeader& header : headers) {
    if (shared->format == Format::Relay) header.can.add(Can::Offload);
    if (shared->format != Format::Llvm) header.can.add(Can::ShowShapes);
  }
  shared->headers = std::move(headers);
  return std::make_shared<DumpTimeline>(std::move(shared), std::move(options));
}

}  // namespace irscope::dumps
