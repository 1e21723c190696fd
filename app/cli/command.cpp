#include "app/cli/command.h"

#include <iostream>

#include "core/compiler/onnx/onnx_inference.h"
#include "core/compiler/support/error.h"
#include "core/compiler/timeline/fixes.h"
#include "core/compiler/timeline/open.h"

namespace irscope::cli {

namespace {

/// No error, as one pipeline may serve several models.
void warnOfStrayNames(const Timeline& timeline) {
  std::set<std::string> stray = timeline.options().keptInF32;
  std::erase_if(stray, isStandardOp);
  for (size_t index = 0; index <= timeline.defaultStage() && !stray.empty(); ++index)
    for (const Node* node : timeline.stage(index, Progress::none())->module->allNodes())
      for (const std::string& name : {node->name, node->op}) stray.erase(name);
  for (const std::string& name : stray)
    std::cerr << "irscope: no op or node is called '" << name << "', so none is kept in fp32\n";
}

}  // namespace

TimelinePtr Request::open(const std::vector<std::string>& fixes) const {
  TimelinePtr timeline = openTimeline(files, options);
  for (const std::string& id : fixes) timeline = applyFix(timeline, id);
  if (timeline->isModel()) warnOfStrayNames(*timeline);
  return timeline;
}

size_t Request::stageIn(const Timeline& timeline) const {
  return stage.empty() ? timeline.defaultStage() : timeline.findStage(stage);
}

std::string explainFailure(const Stage& stage) {
  return stage.needsPins ? stage.error + " Pin them with --dim NAME=N or --shape INPUT=1x3x64x64."
                         : stage.error;
}

StagePtr requireStage(const Timeline& timeline, size_t index) {
  StagePtr stage = timeline.stage(index, Progress::none());
  if (stage->failed && timeline.isModel())
    fail(timeline.paths().front(), ": ", explainFailure(*stage));
  return stage;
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
