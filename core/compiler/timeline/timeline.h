#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/stage_diff.h"
#include "core/compiler/ir/history.h"
#include "core/compiler/ir/listing.h"
#include "core/compiler/ir/module.h"
#include "core/compiler/partition/prediction.h"
#include "core/compiler/passes/framework/pass.h"
#include "core/compiler/timeline/capabilities.h"
#include "core/compiler/timeline/host.h"
#include "core/compiler/timeline/op_trace.h"
#include "core/compiler/timeline/outside_compiler.h"
#include "core/compiler/timeline/remark.h"
#include "core/support/progress.h"

namespace irscope {

/// How far a model has come down. A stage of a log is always `Graph`.
enum class Level : uint8_t {
  Graph,    ///< ops, which engines run and export writes
  Kernels,  ///< what `compiled` calls, and its buffers
  Loops,
  Llvm,
  Assembly,
};

/// Where a dump stands in its log.
struct DumpFacts {
  /// A dump from before a pass is the work of the pass that ran on the same IR last.
  std::string pass;
  /// What the pass ran on; empty for the whole module.
  std::string function;
  /// What it is nested in, from the outside in: inner compilations, executables, functions.
  std::vector<std::string> scope;
  /// The stage that it was made from. An inner compilation is passed over.
  std::optional<size_t> previous;
  /// It is no form of the model's own graph, but of a module on the side or of generated code.
  bool isInner = false;
  /// Of the gravest of its remarks.
  std::optional<Remark::Level> gravest;
  /// By `--mlir-timing`. Where that cannot tell a pass's stages apart, it is of all `timedStages`.
  double milliseconds = 0;
  size_t timedStages = 0;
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
  Phase phase = Phase::Optimise;
  Capabilities can;
  /// Its compiler says that it changes nothing.
  bool isIdle = false;
  /// The rules within the pass that `PipelineOptions::skipped` can switch off one by one.
  std::vector<std::string> rules;
  /// Only in a log.
  std::optional<DumpFacts> dump;

  bool isFromBeforePass() const { return dump && name.starts_with("before "); }
  /// The pass that made it; empty if a log does not tell.
  const std::string& pass() const { return dump ? dump->pass : name; }
  const std::string& passOrName() const { return pass().empty() ? name : pass(); }
  /// Whether it is called after one pass, and is known to be the work of another.
  bool isCreditedToEarlierPass() const { return isFromBeforePass() && !pass().empty(); }
};

/// What is known of a stage without keeping its IR. The flags are those of `Stage`.
struct StageSummary {
  OpCounts counts;
  /// By our op kinds.
  std::map<std::string, int64_t> kinds;
  bool isTyped = false;
  bool changed = true;
  bool truncated = false;
  bool failed = false;
  bool halted = false;
  bool needsPins = false;
  std::string error;
  double milliseconds = 0;
  size_t rewrites = 0;
};

/// What to count in every stage.
struct Query {
  /// Whether `text` is the name or the kind of an op, rather than any text.
  bool isOp = false;
  std::string text;

  /// An ATen op matches with or without its overload.
  bool matchesOp(std::string_view op) const;
  bool matches(const Node& node) const {
    return node.isOp() && (matchesOp(node.op) || node.kind == text);
  }
};

struct Stage {
  /// Never null. If it is `halted`, it is what the pass that failed was given.
  ModulePtr module;
  OpCounts counts;
  /// Empty in dumps.
  History history;
  /// Against the stage before; true for the first.
  bool changed = false;
  /// The dump is cut off.
  bool truncated = false;
  bool failed = false;
  /// The compilation stopped here or before, so there is no IR of this stage. A log goes on.
  bool halted = false;
  /// It failed only because it needs sizes that are not pinned.
  bool needsPins = false;
  std::string error;
  double milliseconds = 0;
};

using StagePtr = std::shared_ptr<const Stage>;

/// A stage as an ONNX file that its compiler wrote or read.
struct StageFile {
  std::string path;
  /// Keeps a temporary file there.
  std::shared_ptr<const void> owner;
};

class Timeline;
using TimelinePtr = std::shared_ptr<const Timeline>;

/// The stages of a model under one set of options, or the dumps of a log. Stages are computed when
/// they are first asked for. Any thread may call; calls that take a `Progress` may be slow.
class Timeline {
 public:
  virtual ~Timeline() = default;

  /// Of its files: "onnx", "relay". For reports; to decide anything, ask what it `can` do.
  virtual std::string_view format() const = 0;
  /// The files that it was read from. Empty for pasted text.
  virtual const std::vector<std::string>& paths() const = 0;
  virtual const PipelineOptions& options() const = 0;
  /// The same files under other options; stages that stay the same are shared. Quick, but for the
  /// first time that another's compiler is asked. Throws an `Error` for options that make no sense,
  /// such as an unknown pass or symbol.
  virtual TimelinePtr withOptions(PipelineOptions options,
                                  const Progress& progress = Progress::none()) const = 0;
  /// Sentences on options that had no effect.
  virtual std::vector<std::string> notices() const { return {}; }

  /// Never empty.
  virtual const std::vector<StageHeader>& headers() const = 0;
  size_t size() const { return headers().size(); }
  bool can(Can what, size_t stage = 0) const { return headers()[stage].can.has(what); }
  std::optional<size_t> firstStageOf(Phase phase) const;
  /// The graph that it is about: ours once it is optimised; in a log, the last stage.
  virtual size_t defaultStage() const = 0;
  /// The graph that the accelerator's toolchain is given. Unless the user has changed it, that is
  /// the model as it was written.
  virtual size_t placedStage() const { return defaultStage(); }
  /// Of a log: the one to open on.
  virtual size_t tellingStage() const { return placedStage(); }
  /// The first stage whose ops are ours. One before it is run and exported as that one.
  virtual size_t convertedStage() const { return 0; }
  size_t inOurOps(size_t stage) const { return std::max(stage, convertedStage()); }
  /// The last stage of `Level::Graph`: what `run` runs.
  size_t lastGraphStage() const;
  /// The stage that it was made from; empty for the first of a compilation.
  std::optional<size_t> stageBefore(size_t index) const;
  /// By index or name. Throws an `Error` that lists the stages.
  size_t findStage(const std::string& indexOrName) const;

  virtual StagePtr stage(size_t index, const Progress& progress) const = 0;
  /// Of a log it is far quicker than `stage`, above all when asked for in order.
  virtual StageSummary summary(size_t index, const Progress& progress) const;
  /// Equal for two stages that differ only in the names of their values and in locations.
  virtual uint64_t fingerprint(size_t index, const Progress& progress) const;
  /// Tells how often each stage holds it, in order and as soon as that is known.
  using CountListener = std::function<void(size_t stage, int64_t count)>;
  virtual void count(const Query& query, const CountListener& tell, const Progress& progress) const;
  /// The IR after the first `count` of a stage's `history.rewrites`; with 0, the stage before.
  virtual ModulePtr afterRewrites(size_t index, size_t count, const Progress& progress) const;
  virtual ListingPtr listing(size_t index, const Progress& progress) const = 0;
  virtual StageDiff diff(size_t from, size_t to, const Progress& progress) const = 0;
  /// What a node of stage `from` became, or came from, in stage `to`; `None` if nothing.
  virtual NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const = 0;
  /// Follows an op across lowerings too. Null but for an op of a log.
  virtual OpTracePtr trace(NodeId /*node*/, size_t /*stage*/, const Progress& /*progress*/) const {
    return nullptr;
  }

  /// What a log says of a stage, with the nodes that it means.
  virtual std::vector<Remark> remarks(size_t /*index*/, const Progress& /*progress*/) const {
    return {};
  }
  virtual std::optional<LogFailure> failure(const Progress& /*progress*/) const { return {}; }

  /// Whether a toolchain or its report says where the ops of `placedStage` go.
  virtual bool observesPlacement() const { return false; }
  /// Which of a stage's ops an accelerator takes: as observed, or else as the target's profile
  /// predicts. Empty if there is neither.
  virtual std::optional<Partitioning> placement(size_t index, const Progress& progress) const;

  /// What the profile predicts, whatever was observed.
  std::optional<Partitioning> prediction(size_t index, const Progress& progress) const;

  /// The name of the engine that runs its stages unless the user chooses another.
  virtual std::string_view defaultEngine() const { return "compiled"; }
  /// Where an engine that is not ours is to run.
  virtual Host host() const { return {options().toolchain.python}; }
  /// What such an engine is to load in place of our export. It has no path if there is none.
  virtual StageFile fileOf(size_t /*index*/, const Progress& /*progress*/) const { return {}; }
  /// Empty where the stages are irscope's own, or a log's.
  virtual std::string toolchainVersion() const { return {}; }
  /// Null unless it is another's compiler whose passes can be switched off and run.
  virtual const OutsideCompiler* outsideCompiler() const { return nullptr; }
};

}  // namespace irscope
