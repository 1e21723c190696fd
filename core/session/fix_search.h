#pragma once

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// With the set of exact fixes that does best of those tried, from which none can be left out. If
/// nothing places the ops, that is every one which needs no target.
TimelinePtr withBestExactFixes(TimelinePtr timeline, const Progress& progress);

}  // namespace irscope
