#pragma once

#include "core/compiler/passes/framework/fix_pass.h"
#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// How well a model does under one set of options.
struct Standing {
  /// Of the default stage, with its types.
  ModulePtr module;
  size_t origins = 0;
  /// The graph that the accelerator's toolchain is given, and what it takes of that.
  ModulePtr placed;
  bool hasPlacement = false;
  Partitioning placement;

  bool isRefused() const { return placement.isRefused(); }
  /// The ops that break a rule themselves, as opposed to by their shapes or the graph's being
  /// split.
  std::vector<const Node*> offenders() const;
  bool mightGainBy(const FixPass& rewrite) const;
  /// In any one respect.
  bool improvesOn(const Standing& before) const;
  /// On the whole: more of the MACs, then fewer partitions, then fewer ops on the CPU.
  bool isBetterThan(const Standing& other) const;
};

/// Empty if a pass fails. It may ask a vendor's compiler.
std::optional<Standing> standingOf(const Timeline& timeline, const Progress& progress);

}  // namespace irscope
