#pragma once

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// The way from a model's last graph to machine code. Stage 0 is that graph; the others are
/// computed when they are first asked for. The calls are as in `Timeline`.
class LoweredStages {
 public:
  explicit LoweredStages(StagePtr graph);

  /// Of the stages from 1 on.
  static const std::vector<StageHeader>& headers();

  StagePtr stage(size_t index, const Progress& progress) const;
  ListingPtr listing(size_t index, const Progress& progress) const;
  StageDiff diff(size_t from, size_t to, const Progress& progress) const;
  NodeId follow(NodeId node, size_t from, size_t to, const Progress& progress) const;

 private:
  struct Lowered;
  struct State;

  const Lowered& at(size_t index, const Progress& progress) const;

  std::shared_ptr<State> state_;
};

}  // namespace irscope
