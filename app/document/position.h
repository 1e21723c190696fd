#pragma once

#include "core/session/workspace.h"
#include "views/common/snapshot.h"

namespace irscope {

Position positionOf(const Place& place, const DiffBase& base);

// What the document no longer has gives way to the default.

Place placeAt(const TimelinePtr& timeline, const Position& position, const Progress& progress);
DiffBase baseAt(const Timeline& timeline, const Position& position);

}  // namespace irscope
