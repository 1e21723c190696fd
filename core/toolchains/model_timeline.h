#pragma once

#include "core/compiler/partition/tool_report.h"
#include "core/toolchains/toolchain.h"

namespace irscope {

/// What the timelines of all toolchains have in common: a model, and graph stages in which an id
/// means one node throughout.
class ModelTimeline : public Timeline {
 public:
  std::string_view format() const override { return model_->format; }
  const std::vector<std::string>& paths() const override { return model_->paths; }
  const PipelineOptions& options() const override { return options_; }
  const std::vector<StageHeader>& headers() const override { return headers_; }

  TimelinePtr withOptions(PipelineOptions options, const Progress& progress) const override;
  ListingPtr listing(size_t index, const Progress& progress) const override;
  StageDiff diff(size_t from, size_t to, const Progress& progress) const override;
  NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const override;

  bool observesPlacement() const override { return report_ != nullptr; }
  std::optional<Partitioning> placement(size_t index, const Progress& progress) const override;

 protected:
  /// Throws an `Error` for a report that cannot be read.
  ModelTimeline(ModelPtr model, PipelineOptions options);

  /// What the toolchain says, if it `observesPlacement`.
  virtual std::shared_ptr<const ToolReport> toolReport(const Progress& /*progress*/) const {
    return report_;
  }

  /// Whether the user's report is of the model in the file's own ops, as Vela's is.
  bool isReportOfFileOps() const {
    return report_ && report_->dialect == model_->module->info().dialect &&
           !report_->dialect.empty();
  }

  /// `module` with the user's pins applied.
  ModulePtr pinned(const ModulePtr& module) const;

  ModelPtr model_;
  PipelineOptions options_;
  std::vector<StageHeader> headers_;

 private:
  std::shared_ptr<const ToolReport> report_;
};

/// The stage of a pass that does nothing. A failure carries over.
Stage unchangedAfter(const Stage& before);

/// To another's compiler, an initializer is a constant from the start.
ModulePtr withBoundParameters(const ModulePtr& module);

/// For two stages that share no node.
StageDiff replacementOf(const Module& before, const Module& after);

}  // namespace irscope
