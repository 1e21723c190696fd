#include "core/compiler/timeline/lineage.h"

#include <algorithm>
#include <array>
#include <set>

namespace irscope {
namespace {

using NodeSet = std::set<NodeId>;

NodeId firstAmong(const std::vector<NodeId>& ids, const NodeSet& wanted) {
  const auto found = std::ranges::find_if(ids, [&](NodeId id) { return wanted.contains(id); });
  return found == ids.end() ? NodeId::None : *found;
}

/// Inference matches nothing, and its new types are no part of a node's story.
std::optional<LineageEvent> updateOf(const Rewrite& rewrite, RewritePlace place,
                                     const NodeSet& nodes) {
  const NodeId matched = firstAmong(rewrite.matched, nodes);
  const NodeId updated = firstAmong(rewrite.updated, nodes);
  if (matched != NodeId::None) return {{place, rewrite.rule, Effect::Changed, matched}};
  if (updated == NodeId::None || rewrite.matched.empty()) return std::nullopt;
  return {{place, rewrite.rule, Effect::Rewired, updated}};
}

/// As a Conv does that stays, and computes the normalisation after it too.
bool tookInOthers(const Rewrite& rewrite, NodeId node) {
  return std::ranges::count(rewrite.updated, node) > 0 &&
         std::ranges::any_of(rewrite.replaced,
                             [&](const auto& pair) { return pair.second.node == node; });
}

void traceBack(const Timeline& timeline, size_t stage, NodeId node, Lineage& lineage,
               const Progress& progress) {
  NodeSet ancestors{node};
  for (size_t index = stage; index > 0; --index) {
    const StagePtr pass = timeline.stage(index, progress);
    for (size_t i = pass->history.rewrites.size(); i-- > 0;) {
      const Rewrite& rewrite = pass->history.rewrites[i];
      if (const NodeId made = firstAmong(rewrite.created, ancestors); made != NodeId::None) {
        lineage.past.push_back({{index, i}, rewrite.rule, Effect::Created, made});
        ancestors.insert(rewrite.matched.begin(), rewrite.matched.end());
      } else if (const auto event = updateOf(rewrite, {index, i}, ancestors)) {
        lineage.past.push_back(*event);
        if (tookInOthers(rewrite, event->node))
          ancestors.insert(rewrite.erased.begin(), rewrite.erased.end());
      }
    }
  }
  std::ranges::reverse(lineage.past);
  const ModulePtr imported = timeline.stage(0, progress)->module;
  for (const NodeId id : ancestors)
    if (imported->find(id)) lineage.sources.push_back(id);
}

/// The new ops of a rewrite; failing those, the nodes whose values it put in place.
std::vector<NodeId> heirsOf(const Rewrite& rewrite, const Module& result) {
  std::vector<NodeId> heirs;
  for (const NodeId id : rewrite.created)
    if (!result.find(id) || result.node(id).isOp()) heirs.push_back(id);
  for (const auto& [from, to] : rewrite.replaced) heirs.push_back(to.node);
  return heirs;
}

void traceOn(const Timeline& timeline, size_t stage, NodeId node, size_t lastStage,
             Lineage& lineage, const Progress& progress) {
  NodeSet heirs{node};
  for (size_t index = stage + 1; index <= lastStage; ++index) {
    const StagePtr pass = timeline.stage(index, progress);
    for (size_t i = 0; i < pass->history.rewrites.size(); ++i) {
      const Rewrite& rewrite = pass->history.rewrites[i];
      const NodeId gone = firstAmong(rewrite.erased, heirs);
      if (gone == NodeId::None) {
        if (const auto event = updateOf(rewrite, {index, i}, heirs))
          lineage.future.push_back(*event);
        continue;
      }
      // What a rewrite erases without matching it has merely lost its last user.
      const bool isReplaced =
          firstAmong(rewrite.matched, heirs) != NodeId::None && !rewrite.replaced.empty();
      lineage.future.push_back(
          {{index, i}, rewrite.rule, isReplaced ? Effect::Replaced : Effect::Erased, gone});
      if (isReplaced)
        for (const NodeId id : heirsOf(rewrite, *pass->module)) heirs.insert(id);
      for (const NodeId id : rewrite.erased) heirs.erase(id);
    }
  }
  lineage.heirs.assign(heirs.begin(), heirs.end());
}

/// 0 where no stage has a record.
size_t lastOnRecord(const Timeline& timeline, size_t lastStage) {
  return timeline.can(Can::StableIds) ? std::min(lastStage, timeline.lastGraphStage()) : 0;
}

}  // namespace

std::string_view nameOf(Effect effect) {
  constexpr std::array kNames{"created", "changed", "rewired", "replaced", "erased"};
  return kNames[static_cast<size_t>(effect)];
}

Lineage lineageOf(const Timeline& timeline, size_t stage, NodeId node, size_t lastStage,
                  const Progress& progress) {
  Lineage lineage;
  if (!timeline.can(Can::StableIds)) return lineage;
  const size_t last = timeline.lastGraphStage();
  if (stage > last) node = timeline.follow(node, stage, last, progress);
  traceBack(timeline, std::min(stage, last), node, lineage, progress);
  traceOn(timeline, stage, node, std::min(lastStage, last), lineage, progress);
  return lineage;
}

std::vector<Refusal> whyNot(const Timeline& timeline, NodeId node, size_t lastStage,
                            const Progress& progress) {
  std::vector<Refusal> refusals;
  const size_t last = lastOnRecord(timeline, lastStage);
  for (size_t index = 1; index <= last; ++index) {
    const StagePtr stage = timeline.stage(index, progress);
    for (const Declined& declined : stage->history.declined)
      if (declined.node == node) refusals.push_back({index, declined.rule, declined.reason});
  }
  return refusals;
}

std::optional<RewritePlace> nextChange(const Timeline& timeline, NodeId node, RewritePlace from,
                                       size_t lastStage, const Progress& progress) {
  const size_t last = lastOnRecord(timeline, lastStage);
  const auto holds = [&](const std::vector<NodeId>& ids) { return std::ranges::count(ids, node); };
  for (RewritePlace place = from; place.stage <= last; place = {place.stage + 1, 0}) {
    const StagePtr stage = timeline.stage(place.stage, progress);
    for (; place.rewrite < stage->history.rewrites.size(); ++place.rewrite) {
      const Rewrite& rewrite = stage->history.rewrites[place.rewrite];
      if (holds(rewrite.matched) + holds(rewrite.updated) + holds(rewrite.erased) > 0) return place;
    }
  }
  return std::nullopt;
}

}  // namespace irscope
