#pragma once

#include <optional>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// A node of one stage of one timeline.
struct Place {
  TimelinePtr timeline;
  size_t stage = 0;
  /// May be null in a place that is only asked for.
  ModulePtr module;
  NodeId node = NodeId::None;
  /// Set within a pass: how many of its rewrites `module` has been through.
  std::optional<size_t> rewrites;

  Place at(NodeId other) const { return {timeline, stage, module, other, rewrites}; }
};

/// What the node of `from` is in the stage of `to`; `None` if nothing. Between timelines, such as
/// a file before and after a reload, it goes by name. May be slow.
NodeId follow(const Place& from, const Place& to, const Progress& progress);

/// The first node of a stage that a query counts; `None` if there is none. `stage` has its module.
NodeId firstHit(const Query& query, const Place& stage, const Progress& progress);

}  // namespace irscope
