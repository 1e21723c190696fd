#pragma once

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

 protected:
  ModelTimeline(ModelPtr model, PipelineOptions options)
      : model_(std::move(model)), options_(std::move(options)) {}

  /// `module` with the user's pins applied.
  ModulePtr pinned(const ModulePtr& module) const;

  ModelPtr model_;
  PipelineOptions options_;
  std::vector<StageHeader> headers_;
};

}  // namespace irscope
