#pragma once

#include "core/compiler/timeline/timeline.h"

namespace irscope {

/// The timeline of an imported model: "import", with the pins applied, one stage a pass, and then
/// the lowered stages.
TimelinePtr makeModelTimeline(ModulePtr imported, std::string path, PipelineOptions options);

}  // namespace irscope
