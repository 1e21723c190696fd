#pragma once

#include <optional>

#include "core/compiler/timeline/timeline.h"

// What the rewriter's record says of one node. All of it is empty for a dump, which has no record.
// `lastStage` limits how far stages are computed.

namespace irscope {

/// `stage->history.rewrites[rewrite]`; `Timeline::afterRewrites(stage, rewrite + 1)` shows it done.
struct RewritePlace {
  size_t stage = 0;
  size_t rewrite = 0;

  auto operator<=>(const RewritePlace&) const = default;
};

enum class Effect : uint8_t {
  Created,
  Changed,   ///< the rule matched it, and it stayed
  Rewired,   ///< only because an operand was replaced
  Replaced,  ///< by other nodes, new or not
  Erased,
};

/// "created", "rewired".
std::string_view nameOf(Effect effect);

struct LineageEvent {
  RewritePlace place;
  std::string rule;
  Effect effect = Effect::Changed;
  /// The node itself, or the ancestor or heir that it happened to.
  NodeId node = NodeId::None;
};

struct Lineage {
  /// The layers of the file that it came from, as nodes of the first stage.
  std::vector<NodeId> sources;
  /// In order: how it came to be, then what happens to it.
  std::vector<LineageEvent> past;
  std::vector<LineageEvent> future;
  /// What it has become by `lastStage`. Empty if nothing takes its place.
  std::vector<NodeId> heirs;
};

Lineage lineageOf(const Timeline& timeline, size_t stage, NodeId node, size_t lastStage,
                  const Progress& progress = Progress::none());

struct Refusal {
  size_t stage = 0;
  std::string rule;
  /// A clause: "the Conv's result has other users".
  std::string reason;
};

/// The patterns that nearly matched a node, in order.
std::vector<Refusal> whyNot(const Timeline& timeline, NodeId node, size_t lastStage,
                            const Progress& progress = Progress::none());

/// The first rewrite at or after `from` that matches, changes or erases the node.
std::optional<RewritePlace> nextChange(const Timeline& timeline, NodeId node, RewritePlace from,
                                       size_t lastStage,
                                       const Progress& progress = Progress::none());

}  // namespace irscope
