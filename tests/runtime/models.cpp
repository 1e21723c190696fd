#include "tests/runtime/models.h"

#include "core/compiler/onnx/import.h"
#include "core/compiler/support/error.h"
#include "core/compiler/timeline/model_timeline.h"

namespace irscope::test {

TimelinePtr modelOfText(const std::string& graph, int opset) {
  const std::string text = cat("<ir_version: 10, opset_import: [\"\": ", opset,
                               ", \"local\": 1, \"com.microsoft\": 1]> main ", graph);
  return makeModelTimeline(importOnnxText(text), "<text>", {});
}

ComparisonRequest againstOrt(const TimelinePtr& timeline, const std::string& stage,
                             EngineKind engine) {
  const size_t index = stage.empty() ? timeline->defaultStage() : timeline->findStage(stage);
  // One thread, as tests run side by side.
  return {.a = {timeline, index, engine}, .b = {timeline, 0, EngineKind::Ort}, .threads = 1};
}

QString firstMismatch(const Comparison& comparison) {
  if (!comparison.firstDivergence) return {};
  const TensorComparison& tensor = comparison.tensors[*comparison.firstDivergence];
  return QString::fromStdString(
      cat(tensor.op, " '", tensor.name, "': ", tensor.note, ", by up to ", tensor.maxAbs));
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
