#include "app/cli/command.h"

#include <iostream>

#include "app/cli/progress_line.h"
#include "core/session/fixes.h"

namespace irscope::cli {

void warnOfIdleOptions(const Timeline& timeline) {
  for (const std::string& sentence : idleOptionsOf(timeline))
    std::cerr << "irscope: " << sentence << '\n';
}

TimelinePtr Request::open(const std::vector<std::string>& fixes) const {
  TimelinePtr timeline = files.empty() ? openText(workspace.value().request.text, options)
                                       : openTimeline(files, options);
  for (const std::string& id : fixes) timeline = applyFix(timeline, id, ProgressLine().progress());
  warnOfIdleOptions(*timeline);
  if (!options.toolchain.python.empty() && timeline->toolchainVersion().empty())
    std::cerr << "irscope: --python changes nothing here, as the toolchain is irscope's own\n";
  return timeline;
}

size_t Request::stageIn(const Timeline& timeline) const {
  return stage.empty() ? timeline.defaultStage() : timeline.findStage(stage);
}

size_t Request::shownStageIn(const Timeline& timeline) const {
  if (!stage.empty()) return timeline.findStage(stage);
  return stageWith(timeline, workspace ? workspace->request.position.stage : "")
      .value_or(homeStageOf(timeline));
}

bool passesGate(std::string_view flag, const std::optional<int64_t>& limit, int64_t actual) {
  if (!limit || actual <= *limit) return true;
  std::cerr << "irscope: " << flag << ' ' << *limit << " is violated: there are " << actual << '\n';
  return false;
}

std::vector<CommandEntry>& commandRegistry() {
  static std::vector<CommandEntry> registry;
  return registry;
}

}  // namespace irscope::cli
