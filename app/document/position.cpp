#include "app/document/position.h"

#include <algorithm>

#include "core/compiler/ir/lookup.h"
#include "core/session/open.h"

namespace irscope {
namespace {

/// Its name where that finds it, since indices change from release to release.
std::string keyOf(const Timeline& timeline, size_t stage) {
  const std::string& name = timeline.headers()[stage].name;
  return timeline.findStage(name) == stage ? name : cat(stage);
}

NodeId nodeAt(const Module& module, const Position& position) {
  if (position.node.empty()) return NodeId::None;
  if (const Node* function = module.function(position.function)) {
    const auto nodes = module.descendants(*function);
    const auto found = std::ranges::find(nodes, position.node, &Node::name);
    if (found != nodes.end()) return (*found)->id;
  }
  return findNode(module, position.node);
}

}  // namespace

Position positionOf(const Place& place, const DiffBase& base) {
  Position position{.stage = keyOf(*place.timeline, place.stage),
                    .rewrites = place.rewrites,
                    .compares = base.enabled,
                    .base = base.stage ? keyOf(*place.timeline, *base.stage) : "",
                    .sideBySide = base.sideBySide};
  if (const Node* node = place.module->find(place.node)) {
    position.node = node->name;
    if (const Node* function = enclosingFunction(*place.module, node->id))
      position.function = function->name;
  }
  return position;
}

Place placeAt(const TimelinePtr& timeline, const Position& position, const Progress& progress) {
  const std::optional<size_t> stage = stageWith(*timeline, position.stage);
  Place place{timeline, stage.value_or(homeStageOf(*timeline))};
  if (position.node.empty() && !position.rewrites) return place;

  const StagePtr whole = timeline->stage(place.stage, progress);
  place.module = whole->module;
  if (stage && position.rewrites && !whole->history.rewrites.empty()) {
    place.rewrites = std::min(*position.rewrites, whole->history.rewrites.size());
    place.module = timeline->afterRewrites(place.stage, *place.rewrites, progress);
  }
  return place.at(nodeAt(*place.module, position));
}

DiffBase baseAt(const Timeline& timeline, const Position& position) {
  const bool isForReport = position.stage.empty() && !timeline.options().reports.empty();
  return {position.compares && !isForReport, stageWith(timeline, position.base),
          position.sideBySide};
}

}  // namespace irscope
