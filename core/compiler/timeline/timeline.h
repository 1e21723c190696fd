#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/stage_diff.h"
#include "core/compiler/ir/history.h"
#include "core/compiler/ir/listing.h"
#include "core/compiler/ir/module.h"
#include "core/compiler/passes/pipeline_options.h"
#include "core/compiler/support/progress.h"

namespace irscope {

/// How far a model has come down. A stage of a log is always `Graph`.
enum class Level : uint8_t {
  Graph,    ///< ops, which engines run and export writes
  Kernels,  ///< what `compiled` calls, and its buffers
  Loops,
  Llvm,
  Assembly,
};

/// What is known of a stage without computing or parsing it.
struct StageHeader {
  std::string name;
  /// What the pass is for; in a log, the dump's header line.
  std::string summary;
  /// Whether `PipelineOptions::skipped` can switch it off, and whether it has.
  bool switchable = false;
  bool skipped = false;
  Level level = Level::Graph;
};

struct Stage {
  /// Never null. After a failure, it is what the pass was given.
  ModulePtr module;
  OpCounts counts;
  /// Empty in dumps.
  History history;
  /// Against the stage before; true for the first.
  bool changed = false;
  /// The dump is cut off.
  bool truncated = false;
  bool failed = false;
  /// It failed only because it needs sizes that are not pinned.
  bool needsPins = false;
  std::string error;
  double milliseconds = 0;
};

using StagePtr = std::shared_ptr<const Stage>;

class Timeline;
using TimelinePtr = std::shared_ptr<const Timeline>;

/// The stages of a model under one set of options, or the dumps of a log. Stages are computed when
/// they are first asked for. Any thread may call; calls that take a `Progress` may be slow.
class Timeline {
 public:
  virtual ~Timeline() = default;

  virtual Format format() const = 0;
  bool isModel() const { return format() == Format::Onnx; }
  /// The files that it was read from. Empty for pasted text.
  virtual const std::vector<std::string>& paths() const = 0;
  virtual const PipelineOptions& options() const = 0;
  /// The same files under other options. Cheap: stages that stay the same are shared. Throws an
  /// `Error` for options that make no sense, such as an unknown pass or symbol.
  virtual TimelinePtr withOptions(PipelineOptions options) const = 0;

  /// Never empty.
  virtual const std::vector<StageHeader>& headers() const = 0;
  size_t size() const { return headers().size(); }
  /// The graph that the partitioner sees; in a log, the last stage.
  virtual size_t defaultStage() const = 0;
  /// The last stage of `Level::Graph`: what `run` runs.
  size_t lastGraphStage() const;
  /// By index or name. Throws an `Error` that lists the stages.
  size_t findStage(const std::string& indexOrName) const;

  virtual StagePtr stage(size_t index, const Progress& progress) const = 0;
  /// The IR after the first `count` of a stage's `history.rewrites`; with 0, the stage before.
  virtual ModulePtr afterRewrites(size_t index, size_t count, const Progress& progress) const;
  virtual ListingPtr listing(size_t index, const Progress& progress) const = 0;
  virtual StageDiff diff(size_t from, size_t to, const Progress& progress) const = 0;
  /// What a node of stage `from` became, or came from, in stage `to`; `None` if nothing.
  virtual NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const = 0;
};

}  // namespace irscope
