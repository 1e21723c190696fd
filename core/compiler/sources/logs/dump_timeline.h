#pragma once

#include "core/compiler/sources/logs/log_file.h"
#include "core/compiler/timeline/timeline.h"

namespace irscope::dumps {

/// One stage for each dump in the files, in order; null if they hold none. It only indexes them: a
/// stage is read when it is asked for, and the latest few are kept. `paths` are what the user gave.
TimelinePtr makeDumpTimeline(const std::vector<LogFilePtr>& files, std::vector<std::string> paths,
                             PipelineOptions options, const Progress& progress);

}  // namespace irscope::dumps
