#include "core/compiler/timeline/open.h"

#include "core/compiler/onnx/import.h"
#include "core/compiler/support/error.h"
#include "core/compiler/timeline/model_timeline.h"

namespace irscope {

TimelinePtr openTimeline(const std::vector<std::string>& paths, PipelineOptions options,
                         const Progress& /*progress*/) {
  if (paths.size() != 1) fail("open one model at a time");
  return makeModelTimeline(importOnnx(paths[0]), paths[0], std::move(options));
}

}  // namespace irscope
