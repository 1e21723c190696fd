#include "core/compiler/timeline/place.h"

#include <algorithm>

#include "core/compiler/ir/lookup.h"

namespace irscope {
namespace {

NodeId followByName(const Place& from, const Module& to) {
  const auto functionName = [](const Module& module, NodeId node) {
    const Node* function = enclosingFunction(module, node);
    return function ? function->name : std::string();
  };
  const Node& wanted = from.module->node(from.node);
  const std::string function = functionName(*from.module, from.node);
  const auto matches = [&](const Node* node) {
    return node && node->name == wanted.name && (!wanted.name.empty() || node->op == wanted.op) &&
           functionName(to, node->id) == function;
  };
  if (matches(to.find(from.node))) return from.node;
  const auto nodes = to.allNodes();
  const auto found = std::ranges::find_if(nodes, matches);
  return found == nodes.end() ? NodeId::None : (*found)->id;
}

/// From the moment after `from` of a pass's rewrites to that after `to`.
NodeId alongRewrites(NodeId node, std::span<const Rewrite> rewrites, size_t from, size_t to) {
  from = std::min(from, rewrites.size());
  to = std::min(to, rewrites.size());
  return from <= to ? successorOf(node, rewrites.subspan(from, to - from))
                    : predecessorOf(node, rewrites.subspan(to, from - to));
}

/// Where either place is within a pass: out of the one, across the stages, and into the other.
NodeId followWithinPasses(const Place& from, const Place& to, const Progress& progress) {
  const Timeline& timeline = *to.timeline;
  const bool isGraph = timeline.headers()[from.stage].level == Level::Graph &&
                       timeline.headers()[to.stage].level == Level::Graph;
  if (isGraph && to.module->find(from.node)) return from.node;

  const StagePtr left = timeline.stage(from.stage, progress);
  const StagePtr entered = timeline.stage(to.stage, progress);
  const std::vector<Rewrite>& leaving = left->history.rewrites;
  const std::vector<Rewrite>& entering = entered->history.rewrites;
  const size_t start = from.rewrites.value_or(leaving.size());
  const size_t end = to.rewrites.value_or(entering.size());
  NodeId node = from.node;
  if (from.stage == to.stage) {
    node = alongRewrites(node, leaving, start, end);
  } else if (from.stage < to.stage) {
    node = alongRewrites(node, leaving, start, leaving.size());
    node = timeline.follow(node, from.stage, to.rewrites ? to.stage - 1 : to.stage, progress);
    if (to.rewrites) node = alongRewrites(node, entering, 0, end);
  } else {
    if (from.rewrites) node = alongRewrites(node, leaving, start, 0);
    node = timeline.follow(node, from.rewrites ? from.stage - 1 : from.stage, to.stage, progress);
    node = alongRewrites(node, entering, entering.size(), end);
  }
  return to.module->find(node) ? node : NodeId::None;
}

}  // namespace

NodeId firstHit(const Query& query, const Place& stage, const Progress& progress) {
  if (query.isOp) {
    for (const Node* node : stage.module->allNodes())
      if (query.matches(*node)) return node->id;
    return NodeId::None;
  }
  const ListingPtr listing = stage.timeline->listing(stage.stage, progress);
  const Span* span = listing->spanAt(listing->text().find(query.text));
  return span ? span->node : NodeId::None;
}

NodeId follow(const Place& from, const Place& to, const Progress& progress) {
  if (from.node == NodeId::None) return NodeId::None;
  if (!from.module) {
    Place whole = from;
    whole.module = from.rewrites
                       ? from.timeline->afterRewrites(from.stage, *from.rewrites, progress)
                       : from.timeline->stage(from.stage, progress)->module;
    return follow(whole, to, progress);
  }
  if (!from.module->find(from.node)) return NodeId::None;
  if (from.module == to.module) return from.node;
  if (from.module->node(from.node).role == Role::Function || from.timeline != to.timeline)
    return followByName(from, *to.module);
  if (from.rewrites || to.rewrites) return followWithinPasses(from, to, progress);
  if (const OpTracePtr trace = to.timeline->trace(from.node, from.stage, progress))
    if (const NodeId heir = trace->nodeIn(to.stage, *to.module, progress); heir != NodeId::None)
      return heir;
  return to.timeline->follow(from.node, from.stage, to.stage, progress);
}

}  // namespace irscope
