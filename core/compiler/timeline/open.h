#pragma once

#include <string>
#include <vector>

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// Opens a model, or dumps and folders of dumps, telling them apart by content. Throws an `Error`
/// that names the file and the cause.
TimelinePtr openTimeline(const std::vector<std::string>& paths, PipelineOptions options,
                         const Progress& progress = Progress::none());

/// Opens pasted text. Throws an `Error` that names the formats that were tried if it holds no IR.
TimelinePtr openText(std::string text, PipelineOptions options,
                     const Progress& progress = Progress::none());

}  // namespace irscope
