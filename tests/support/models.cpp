#include "tests/support/models.h"

#include "core/compiler/onnx/import.h"
#include "core/compiler/support/error.h"
#include "core/compiler/timeline/model_timeline.h"

namespace irscope::test {

TimelinePtr modelOfText(const std::string& graph, int opset) {
  const std::string text = cat("<ir_version: 10, opset_import: [\"\": ", opset,
                               ", \"local\": 1, \"com.microsoft\": 1]> main ", graph);
  return makeModelTimeline(importOnnxText(text), "<text>", {});
}

StagePtr stageNamed(const TimelinePtr& timeline, const std::string& name) {
  return timeline->stage(name.empty() ? timeline->defaultStage() : timeline->findStage(name),
                         Progress::none());
}

QString errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace irscope::test
