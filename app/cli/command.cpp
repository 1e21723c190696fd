#include "app/cli/command.h"

#include "core/compiler/support/error.h"
#include "core/compiler/timeline/open.h"

namespace irscope::cli {

TimelinePtr Request::open() const { return openTimeline(files, options); }

size_t Request::stageIn(const Timeline& timeline) const {
  return stage.empty() ? timeline.defaultStage() : timeline.findStage(stage);
}

StagePtr requireStage(const Timeline& timeline, size_t index) {
  StagePtr stage = timeline.stage(index, Progress::none());
  if (stage->failed && timeline.isModel()) fail(timeline.paths().front(), ": ", stage->error);
  return stage;
}

std::vector<CommandEntry>& commandRegistry() {
  static std::vector<CommandEntry> registry;
  return registry;
}

}  // namespace irscope::cli
