#include "tests/support/models.h"

#include "core/compiler/sources/onnx/import.h"
#include "core/support/error.h"
#include "core/toolchains/toolchain.h"

namespace irscope::test {

ModulePtr importOnnxText(const std::string& text) { return importOnnxBytes(text, "<text>"); }

TimelinePtr modelOfText(const std::string& graph, int opset) {
  const std::string text =
      cat("<ir_version: 10, opset_import: [\"\": ", opset,
          ", \"local\": 1, \"com.microsoft\": 1, \"com.microsoft.nchwc\": 1]> main ", graph);
  return compileModel(std::make_shared<const Model>(importOnnxText(text), "<text>"), {});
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
