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
  Place place{timeline, stage.value_or(timeline->can(Can::Run) ? homeStageOf(*timeline)
                                                               : timeline->tellingStage())};
  if (const auto failure = stage ? std::nullopt : timeline->failure(progress);
      failure && !failure->error.nodes.empty())
    return place.at(failure->error.nodes.front());
  if (position.node.empty() && !position.rewrites) return place;

  const StagePtr whole = timeline->stage(place.stage, progress);
  place.module = whole->module;
  if (stage && position.rewrites && !whole->history.rewrites.empty()) {
    place.rewrites = std::min(*position.rewrites, whole->history.rewrites.size());
    place.module = timeline->afterRewrites(place.stage, *place.rewrites, progress);
  }
  return place.at(position.node.empty()
                      ? NodeId::None
                      : findNode(*place.module, position.node, position.function));
}

DiffBase baseAt(const Timeline& timeline, const Position& position) {
  const bool isForReport = position.stage.empty() && !timeline.options().reports.empty();
  return {position.compares && !isForReport, stageWith(timeline, position.base),
          position.sideBySide};
}

}  // namespace irscope
