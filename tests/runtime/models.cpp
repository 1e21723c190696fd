#include "tests/runtime/models.h"

#include "core/compiler/support/text.h"

namespace irscope::test {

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

}  // namespace irscope::test
