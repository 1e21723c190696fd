#pragma once

#include <functional>
#include <string>

#include "core/compiler/timeline/timeline.h"

namespace irscope::cli {

/// Gives the bytes of a stage's graph, in the format that the extension of `path` names.
using GraphExporter =
    std::function<std::string(const TimelinePtr& timeline, size_t stage, const std::string& path)>;

/// Drawing needs Qt, so the program sets this.
GraphExporter& graphExporter();

}  // namespace irscope::cli
